import { optionalText, split } from "../methods/text.ts";
import { OPERATORS } from "../python/arithmetic.ts";
import { markedLike } from "../python/markup.ts";
import { firstCharacters } from "../python/percent-format.ts";
import { str, toText } from "../python/print.ts";
import * as python from "../python/text.ts";
import { wrapLine } from "../python/wrap.ts";
import { joinText, spend } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asCount, asDict, asItems, asText } from "../runtime/expect.ts";
import { bare, isTruthy, type Item, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

/** An indentation, given as its text or as a number of spaces. */
export function indentationOf(width: Item): string {
  const value = bare(width);
  return typeof value === "string" ? value : python.repeat(" ", asCount(value));
}

function indent(text: Item, width: Item = 4n, first: Item = false, blank: Item = false): string {
  const margin = indentationOf(width);
  const lines = python.splitLines(`${asText(text)}\n`).map((line, index) => {
    const isIndented = index === 0 ? isTruthy(first) : line !== "" || isTruthy(blank);
    return isIndented ? margin + line : line;
  });
  return joinText(lines, "\n");
}

function replace(text: Item, old: Item, replacement: Item, count: Item = null): string {
  return python.replace(str(text), str(old), str(replacement), asCount(count ?? -1n));
}

function format(pattern: Item, args: Item, keywords: Item): Item {
  if (isTruthy(args) && isTruthy(keywords)) {
    throw fault("format is given both named and unnamed values", "Use one kind only.");
  }
  const values = isTruthy(keywords) ? asDict(keywords) : tuple(asItems(args));
  return OPERATORS.Mod(markedLike(pattern, str(pattern)), values);
}

function truncate(
  item: Item,
  length: Item = 255n,
  killWords: Item = false,
  end: Item = "...",
  leeway: Item = null,
): Item {
  const text = asText(item);
  const room = asCount(length) - python.lengthOf(asText(end));
  if (room < 0) throw fault("the length is less than that of the ending", "Allow more.");
  if (python.lengthOf(text) <= asCount(length) + asCount(leeway ?? 5n)) return item;
  const kept = firstCharacters(text, room);
  const cut = isTruthy(killWords) ? kept : kept.replace(/ [^ ]*$/, "");
  return OPERATORS.Add(markedLike(item, cut), end);
}

function shellQuote(item: Item): string {
  const text = toText(item);
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${python.replace(text, "'", `'"'"'`, -1)}'`;
}

function wordWrap(
  text: Item,
  width: Item = 79n,
  breaksLongWords: Item = true,
  newline: Item = null,
  breaksAtHyphens: Item = true,
): string {
  const style = {
    width: asCount(width),
    breaksLongWords: isTruthy(breaksLongWords),
    breaksAtHyphens: isTruthy(breaksAtHyphens),
  };
  if (style.width < 1) throw fault(`no line is ${style.width} wide`, "Use a width above zero.");
  const separator = asText(newline ?? "\n");
  const wrap = (line: string): string => joinText(wrapLine(line, style), separator);
  return joinText(python.splitLines(asText(text)).map(wrap), separator);
}

const TITLE_WORD = new RegExp(`([^-({[<${python.SPACE}])([^-({[<${python.SPACE}]*)`, "gu");
const WORD = /[\p{L}\p{N}_]+/gu;

function title(text: Item): string {
  return python.replaceEach(
    str(text),
    TITLE_WORD,
    ([, first = "", rest = ""]) => first.toUpperCase() + rest.toLowerCase(),
  );
}

function countWords(text: Item): bigint {
  let count = 0n;
  for (const words = str(text).matchAll(WORD); !words.next().done; count++) spend(2);
  return count;
}

/** A filter that leaves safe text safe. */
function editing(signature: string, edit: (text: string, ...args: Item[]) => string): Builtin {
  return [signature, (item, ...args) => markedLike(item, edit(str(item), ...args))];
}

export const TEXT_FILTERS: Builtins = {
  string: ["value", str],
  lower: editing("s", (text) => text.toLowerCase()),
  upper: editing("s", (text) => text.toUpperCase()),
  capitalize: editing("s", python.capitalize),
  title: ["s", title],
  trim: editing("value, chars?", (text, chars = null) => python.strip(text, optionalText(chars))),
  center: editing("value, width?", (text, width = 80n) => python.center(text, asCount(width), " ")),
  indent: ["s, width?, first?, blank?", (text, ...args) => markedLike(text, indent(text, ...args))],
  replace: ["s, old, new, count?", replace],
  split: ["s, sep?, maxsplit?", (text, separator, limit) => split(asText(text), separator, limit)],
  format: ["value, *args, **kwargs", format],
  truncate: ["s, length?, killwords?, end?, leeway?", truncate],
  wordcount: ["s", countWords],
  wordwrap: ["s, width?, break_long_words?, wrapstring?, break_on_hyphens?", wordWrap],
  quote: ["value", shellQuote],
};
