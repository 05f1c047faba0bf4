// Python's `str` and `repr`.
import { formatFloat, Numeral } from "../../../apis/values/value.ts";
import { checkedInteger, joinText, spend, spendOnText } from "../runtime/budget.ts";
import { asDict } from "../runtime/expect.ts";
import { bare, describe, Instance, type Item, Markup, Tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { replaceEach } from "./text.ts";

const UNPRINTABLE = /[\\']|(?! )[\p{C}\p{Z}]/gu;
const ESCAPES = new Map([
  ["\\", "\\\\"],
  ["\n", "\\n"],
  ["\r", "\\r"],
  ["\t", "\\t"],
]);

/** How `{{ item }}` prints. */
export function toText(item: Item): string {
  if (typeof item === "string") return item;
  if (typeof item === "bigint") return checkedInteger(item).toString();
  return item === null ? "" : str(item);
}

export function str(item: Item): string {
  const value = bare(item);
  if (typeof value === "string") return value;
  return value instanceof Instance && value.print ? value.print() : repr(item);
}

export function repr(item: Item): string {
  spend(1);
  if (item instanceof Numeral) return item.text;
  if (item instanceof Markup) return `Markup(${quote(item.text)})`;
  const value = bare(item);
  if (typeof value === "bigint") return checkedInteger(value).toString();
  if (typeof value === "number") return formatFloat(value);
  if (typeof value === "boolean") return value ? "True" : "False";
  if (typeof value === "string") return quote(value);
  if (value === null) return "None";
  if (typeof value === "symbol") {
    throw fault("omit cannot be part of text", "Make it the whole value, or use default('').");
  }
  if (value instanceof Instance) {
    if (value.represent) return value.represent();
    throw fault(`cannot print ${describe(value)}`, "Call it, or take one of its attributes.");
  }

  if (Array.isArray(value)) {
    const items = joinText(value.map(repr), ", ");
    if (!(value instanceof Tuple)) return `[${items}]`;
    return value.length === 1 ? `(${items},)` : `(${items})`;
  }
  const entries = Array.from(asDict(value), ([key, entry]) => `${quote(key)}: ${repr(entry)}`);
  return `{${joinText(entries, ", ")}}`;
}

function quote(text: string): string {
  const mark = text.includes("'") && !text.includes('"') ? '"' : "'";
  spendOnText(text.length);
  const body = replaceEach(text, UNPRINTABLE, ([character]) => {
    if (character === "'") return mark === "'" ? "\\'" : "'";
    return ESCAPES.get(character) ?? escapeCharacter(character);
  });
  return mark + body + mark;
}

/** `repr`, with an escape for all that is not ASCII. */
export function ascii(item: Item): string {
  return replaceEach(repr(item), /[^\0-\x7f]/gu, ([character]) => escapeCharacter(character));
}

function escapeCharacter(character: string): string {
  const hex = (character.codePointAt(0) ?? 0).toString(16);
  if (hex.length <= 2) return `\\x${hex.padStart(2, "0")}`;
  return hex.length <= 4 ? `\\u${hex.padStart(4, "0")}` : `\\U${hex.padStart(8, "0")}`;
}
