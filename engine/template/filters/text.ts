import { optionalText, split } from "../methods/text.ts";
import { formatPercent } from "../python/percent-format.ts";
import { str, toText } from "../python/print.ts";
import * as python from "../python/text.ts";
import { joinText } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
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

function format(pattern: Item, args: Item, keywords: Item): string {
  if (isTruthy(args) && isTruthy(keywords)) {
    throw fault("format is given both named and unnamed values", "Use one kind only.");
  }
  return formatPercent(str(pattern), isTruthy(keywords) ? asDict(keywords) : tuple(asItems(args)));
}

function truncate(
  item: Item,
  length: Item = 255n,
  killWords: Item = false,
  end: Item = "...",
  leeway: Item = null,
): string {
  const text = asText(item);
  const room = asCount(length) - python.lengthOf(asText(end));
  if (room < 0) throw fault("the length is less than that of the ending", "Allow more.");
  if (python.lengthOf(text) <= asCount(length) + asCount(leeway ?? 5n)) return text;
  const kept = Array.from(text).slice(0, room).join("");
  return (isTruthy(killWords) ? kept : kept.replace(/ [^ ]*$/, "")) + asText(end);
}

function shellQuote(item: Item): string {
  const text = toText(item);
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${python.replace(text, "'", `'"'"'`, -1)}'`;
}

const TITLE_WORD = new RegExp(`[^-({[<${python.SPACE}]+`, "g");
const WORD = /[\p{L}\p{N}_]+/gu;

export const TEXT_FILTERS: Builtins = {
  string: ["value", str],
  lower: ["s", (text) => str(text).toLowerCase()],
  upper: ["s", (text) => str(text).toUpperCase()],
  capitalize: ["s", (text) => python.capitalize(str(text))],
  title: ["s", (text) => str(text).replace(TITLE_WORD, python.capitalize)],
  trim: ["value, chars?", (text, chars = null) => python.strip(str(text), optionalText(chars))],
  center: ["value, width?", (text, width = 80n) => python.center(str(text), asCount(width), " ")],
  indent: ["s, width?, first?, blank?", indent],
  replace: ["s, old, new, count?", replace],
  split: ["s, sep?, maxsplit?", (text, separator, limit) => split(asText(text), separator, limit)],
  format: ["value, *args, **kwargs", format],
  truncate: ["s, length?, killwords?, end?, leeway?", truncate],
  wordcount: ["s", (text) => BigInt(str(text).match(WORD)?.length ?? 0)],
  quote: ["value", shellQuote],
};
