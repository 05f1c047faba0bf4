// Ansible's one-line arguments: `path=/etc/motd mode=0644`, perhaps among free-form text.

export interface KeyValues {
  pairs: Map<string, string>;
  /** The words that set nothing, with the space between them as it was. */
  rest: string;
}

const ESCAPE = /\\(?:U[\da-fA-F]{8}|u[\da-fA-F]{4}|x[\da-fA-F]{2}|[\\'"abfnrtv])/g;
const LETTERS: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};
const PAIR = /^([^=]*[^=\\])=(.*)$/s;
const OPENING = ["{{", "{%", "{#"];
const CLOSING = ["}}", "%}", "#}"];

/** With `keys`, any other `key=value` is free-form text too. */
export function readKeyValues(text: string, keys?: readonly string[]): KeyValues {
  const pairs = new Map<string, string>();
  let rest = "";
  for (const { word, space } of wordsOf(text)) {
    const [, key, value = ""] = PAIR.exec(unescaped(word)) ?? [];
    const isKey =
      key !== undefined && (keys ? keys.includes(key) : /^[\w.-]+$|^\{\{.*\}\}\w*$/.test(key));
    if (isKey) pairs.set(key, unquoted(value.trim()));
    // A backslash by itself joins lines.
    else if (word === "\\") rest += rest.endsWith(" ") ? "" : " ";
    else rest += word + space;
  }
  return { pairs, rest: pairs.size > 0 ? rest.replace(/ +$/, "") : rest };
}

/** A space inside quotes or inside a template's tag parts nothing. */
function* wordsOf(text: string): Generator<{ word: string; space: string }> {
  let [start, depth, quote] = [0, 0, ""];
  for (let index = 0; index <= text.length; index++) {
    const [character, two] = [text.charAt(index), text.slice(index, index + 2)];
    if (OPENING.includes(two) || CLOSING.includes(two)) {
      depth = Math.max(0, depth + (OPENING.includes(two) ? 1 : -1));
      index += 1;
    } else if (/["']/.test(character) && text[index - 1] !== "\\") {
      if (quote === "") quote = character;
      else if (quote === character) quote = "";
    } else if (character === "" || (/[ \n]/.test(character) && depth === 0 && quote === "")) {
      const space = /^[ \n]*/.exec(text.slice(index))?.[0] ?? "";
      yield { word: text.slice(start, index), space };
      start = index + space.length;
      if (start >= text.length) return;
      index = start - 1;
    }
  }
}

function unescaped(word: string): string {
  return word.replace(ESCAPE, (escape) => {
    if (escape.length === 2) return LETTERS[escape.charAt(1)] ?? escape.charAt(1);
    const code = Number.parseInt(escape.slice(2), 16);
    return code <= 0x10ffff ? String.fromCodePoint(code) : escape;
  });
}

function unquoted(value: string): string {
  const isQuoted = value.length > 1 && /^["']/.test(value) && value.at(-1) === value[0];
  return isQuoted && value.at(-2) !== "\\" ? value.slice(1, -1) : value;
}
