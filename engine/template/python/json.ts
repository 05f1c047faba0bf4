// Python's `json.dumps` and `json.loads`.
import { formatFloat, Numeral, type Value } from "../../../apis/values/value.ts";
import { checkedInteger, joinText, readDigits, spend, spendOnText } from "../runtime/budget.ts";
import { fault } from "../runtime/problems.ts";
import { compareText, replaceEach } from "./text.ts";

export interface JsonStyle {
  /** Undefined for one line. */
  indent: string | undefined;
  separators: readonly [item: string, key: string];
  sortsKeys: boolean;
  isAscii: boolean;
}

const COMPACT: JsonStyle = {
  indent: undefined,
  separators: [",", ":"],
  sortsKeys: false,
  isAscii: false,
};

const NUMBER = String.raw`-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][-+]?\d+)?`;
const IS_NUMBER = new RegExp(`^${NUMBER}$`);

export function unicodeEscape([character]: RegExpExecArray): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

export function writeJson(value: Value, style = COMPACT, margin = "\n"): string {
  if (value instanceof Numeral) {
    return IS_NUMBER.test(value.text) ? value.text : writeJson(value.value, style);
  }
  if (typeof value === "number") return Number.isFinite(value) ? formatFloat(value) : `${value}`;
  if (typeof value === "bigint") return checkedInteger(value).toString();
  if (typeof value === "boolean") return String(value);
  if (value === null) return "null";
  if (!Array.isArray(value) && !(value instanceof Map)) {
    const quoted = JSON.stringify(typeof value === "string" ? value : value.text);
    return style.isAscii ? replaceEach(quoted, /[^ -~]/g, unicodeEscape) : quoted;
  }

  const [comma, colon] = style.separators;
  const outer = style.indent === undefined ? "" : margin;
  const inner = outer + (style.indent ?? "");
  const enclose = (open: string, parts: string[], close: string): string =>
    parts.length === 0
      ? open + close
      : open + inner + joinText(parts, comma + inner) + outer + close;
  if (Array.isArray(value))
    return enclose(
      "[",
      value.map((item) => writeJson(item, style, inner)),
      "]",
    );

  const entries = style.sortsKeys ? [...value].sort(([a], [b]) => compareText(a, b)) : [...value];
  const parts = entries.map(
    ([key, item]) => writeJson(key, style) + colon + writeJson(item, style, inner),
  );
  return enclose("{", parts, "}");
}

const WORDS = new Map<string, Value>([
  ["null", null],
  ["true", true],
  ["false", false],
  ["NaN", NaN],
  ["Infinity", Infinity],
  ["-Infinity", -Infinity],
]);
const STRING = String.raw`"[^"\\\0-\x1f]*(?:\\(?:["\\/bfnrt]|u[\da-fA-F]{4})[^"\\\0-\x1f]*)*"`;
const TOKEN = new RegExp(`[ \\t\\r\\n]*(${STRING}|${NUMBER}|-?[a-zA-Z]+|[^]|$)`, "y");

/** Unlike `JSON.parse`, keeps the order of keys and tells integers from floats. */
export function readJson(text: string): Value {
  let token = "";
  let end = 0;
  spendOnText(text.length);

  function advance(): string {
    const previous = token;
    spend(1);
    TOKEN.lastIndex = end;
    token = TOKEN.exec(text)?.[1] ?? "";
    end = TOKEN.lastIndex;
    return previous;
  }

  function refuse(): never {
    const place = token === "" ? "it ends too soon" : `see character ${end - token.length + 1}`;
    throw fault(`the text is not JSON: ${place}`, "Check what produced it.");
  }

  function skip(sign: string): boolean {
    return token === sign && advance() === sign;
  }

  function readUntil<T>(closing: string, readItem: () => T): T[] {
    const items: T[] = [];
    while (!skip(closing)) {
      if (items.length > 0 && !skip(",")) refuse();
      items.push(readItem());
    }
    return items;
  }

  function readString(): string {
    return token.length > 1 && token.startsWith('"') ? (JSON.parse(advance()) as string) : refuse();
  }

  function readValue(): Value {
    if (skip("[")) return readUntil("]", readValue);
    if (skip("{"))
      return new Map(readUntil("}", () => [readString(), skip(":") ? readValue() : refuse()]));
    if (WORDS.has(token)) return WORDS.get(advance()) ?? null;
    if (!IS_NUMBER.test(token)) return readString();
    return /[.e]/i.test(token) ? Number(advance()) : readDigits(advance());
  }

  advance();
  const value = readValue();
  return skip("") ? value : refuse();
}
