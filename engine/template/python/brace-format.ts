// Python's `"{}".format(value)`.
import type { Problem } from "../../../apis/problem.ts";
import { asDict, numberIn } from "../runtime/expect.ts";
import { bare, describe, type Item, type Keywords } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { DateTime } from "../time/values.ts";
import { floatDigits, integerDigits, isNegative } from "./decimal.ts";
import { characterOf, CONVERSIONS, firstCharacters } from "./percent-format.ts";
import { repr, str } from "./print.ts";
import { lengthOf, repeat, replaceEach } from "./text.ts";

const FIELD =
  /\{\{|\}\}|\{([^{}[.!:]*)((?:\[[^\]]+\])*)(?:!([rsa]))?(?::((?:[^{}]|\{[^{}]*\})*))?\}|[{}]/g;
const SPEC =
  /^(?:(?<fill>[^])?(?<align>[<>=^]))?(?<sign>[-+ ])?(?<prefix>#)?(?<zero>0)?(?<width>\d*)(?<grouping>[,_])?(?:\.(?<precision>\d+))?(?<type>[sbcdnoxXeEfFgG%])?$/u;

type Spec = Partial<Record<string, string>>;

function badFormat(message: string): Problem {
  return fault(
    message,
    "Fields look like {}, {0}, {name} or {:>8.2f}. Write a brace twice for itself.",
  );
}

export function formatBraces(
  pattern: string,
  positional: readonly Item[],
  keywords: Keywords,
): string {
  let automatic = 0;
  let isNumbered = false;
  function argument(name: string, keys: string): Item {
    const index = name === "" ? automatic++ : Number(name);
    isNumbered ||= /^\d+$/.test(name);
    if (isNumbered && automatic > 0) throw badFormat("a format has both {} and numbered fields");
    let item = /^\d*$/.test(name) ? positional[index] : keywords.get(name);
    for (const key of keys.match(/[^[\]]+/g) ?? []) {
      if (item !== undefined)
        item = Array.isArray(item) ? item[Number(key)] : asDict(item).get(key);
    }
    if (item === undefined) throw badFormat(`there is no value for the field {${name}${keys}}`);
    return item;
  }

  const expand = (text: string): string =>
    replaceEach(text, FIELD, ([whole, name, keys = "", conversion = "", spec = ""]) => {
      if (whole === "{{" || whole === "}}") return whole.slice(1);
      if (name === undefined) throw badFormat(`cannot read the format ${repr(pattern)}`);
      const item = argument(name, keys);
      return formatValue(CONVERSIONS[conversion]?.(item) ?? item, expand(spec));
    });
  return expand(pattern);
}

function formatValue(item: Item, text: string): string {
  if (text === "") return str(item);
  if (item instanceof DateTime) return item.format(text);
  const spec: Spec | undefined = SPEC.exec(text)?.groups;
  const value = bare(item);
  const number = numberIn(value);
  let formatted: string | undefined;
  if (spec && typeof value === "string") formatted = formatText(value, spec);
  else if (spec && number !== undefined) formatted = formatNumber(number, spec);
  if (formatted !== undefined) return formatted;
  throw badFormat(`the format "${text}" does not suit ${describe(item)}`);
}

function precisionOf({ precision }: Spec): number | undefined {
  return precision === undefined ? undefined : Number(precision);
}

/** These yield undefined for a combination that Python refuses. */
function formatText(text: string, spec: Spec): string | undefined {
  const { type = "s", sign, prefix, grouping, align } = spec;
  if (type !== "s" || sign || prefix || grouping || align === "=") return undefined;
  return pad("", firstCharacters(text, precisionOf(spec)), spec, "<");
}

function formatNumber(number: bigint | number, spec: Spec): string | undefined {
  const { type = "", grouping, zero, fill = zero, align = zero ? "=" : ">" } = spec;
  const hasRadix = /[boxX]/.test(type);
  let digits = digitsOf(number, spec);
  if (digits === undefined || (grouping === "," && hasRadix)) return undefined;

  const sign = isNegative(number) ? "-" : (spec.sign ?? "").replace("-", "");
  const prefix = sign + (spec.prefix && hasRadix ? `0${type}` : "");
  if (grouping) {
    if (type === "n" || type === "c") return undefined;
    const [whole = ""] = (hasRadix ? /^\w+/ : /^\d*/).exec(digits) ?? [];
    const rest = digits.slice(whole.length);
    const room =
      fill === "0" && align === "=" ? Number(spec.width) - prefix.length - rest.length : 0;
    digits = (whole && grouped(whole, hasRadix ? 4 : 3, grouping, room)) + rest;
  }
  return pad(prefix, digits, spec, align);
}

/** The zeros that fill it up to `width` are grouped too. */
function grouped(digits: string, size: number, separator: string, width: number): string {
  const count = width - Math.floor((width - 1) / (size + 1));
  const filled = repeat("0", count - digits.length) + digits;
  const first = filled.length % size || size;
  const group = new RegExp(`.{${size}}`, "g");
  return filled.slice(0, first) + replaceEach(filled.slice(first), group, ([it]) => separator + it);
}

function digitsOf(number: bigint | number, spec: Spec): string | undefined {
  const { type = "", sign, prefix } = spec;
  const precision = precisionOf(spec);
  if (typeof number === "bigint" && /^[bcdnoxX]?$/.test(type)) {
    if (precision !== undefined) return undefined;
    if (type === "c") return (sign ?? prefix) ? undefined : characterOf(number);
    return integerDigits(number, type);
  }

  const float = Number(number);
  const isAlternate = prefix !== undefined;
  if (type === "%") return `${floatDigits(float * 100, "f", precision, isAlternate)}%`;
  if (type === "" && precision === undefined) {
    return str(Math.abs(float)).replace(/^\d(?=e)/, isAlternate ? "$&." : "$&");
  }
  if (!/^[efgn]?$/i.test(type)) return undefined;
  return floatDigits(float, type.replace("n", "g"), precision, isAlternate);
}

function pad(prefix: string, body: string, spec: Spec, usualAlign: string): string {
  const { fill = spec.zero ?? " ", align = usualAlign } = spec;
  const margin = Math.max(0, Number(spec.width) - lengthOf(prefix + body));
  if (align === "=") return prefix + repeat(fill, margin) + body;
  const left = { "<": 0, ">": margin }[align] ?? Math.floor(margin / 2);
  return repeat(fill, left) + prefix + body + repeat(fill, margin - left);
}
