// Python's `"%s" % value`.
import type { Problem } from "../../../apis/problem.ts";
import { spend, spendOnText } from "../runtime/budget.ts";
import { asCount, asDict, asInteger, asNumber } from "../runtime/expect.ts";
import { bare, isMapping, type Item, Tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { floatDigits, integerDigits, isNegative, truncate } from "./decimal.ts";
import { ascii, repr, str } from "./print.ts";
import { charactersOf, lengthOf, repeat } from "./text.ts";

const FIELD =
  /%(?:\((?<key>[^)]*)\))?(?<flags>[-+ #0]*)(?<width>\*|\d*)(?:\.(?<precision>\*|\d*))?[hlL]?(?<conversion>[^]?)/g;

interface Field {
  flags: string;
  width: number;
  precision: number | undefined;
  conversion: string;
}

export const CONVERSIONS: Partial<Record<string, (item: Item) => string>> = {
  s: str,
  r: repr,
  a: ascii,
};

export function firstCharacters(text: string, count: number | undefined): string {
  if (count === undefined) return text;
  const kept = charactersOf(text).slice(0, Math.max(0, count));
  return typeof kept === "string" ? kept : kept.join("");
}

/** One character, given as itself or by its number. */
export function characterOf(item: Item): string {
  const value = bare(item);
  if (typeof value === "string") {
    if (lengthOf(value) === 1) return value;
    throw fault(`${repr(value)} is not one character`, "Give exactly one.");
  }
  const codePoint = asCount(item);
  if (codePoint >= 0 && codePoint <= 0x10ffff) return String.fromCodePoint(codePoint);
  throw fault(`no character has the number ${codePoint}`, "Use a code point of Unicode.");
}

function badFormat(message: string): Problem {
  return fault(message, 'Give one value for each field such as %s or %d, and write "%" as %%.');
}

export function formatPercent(pattern: string, argument: Item): string {
  const values = argument instanceof Tuple ? argument : [argument];
  let used = 0;
  const take = (key?: string): Item => {
    const value = key === undefined ? values[used++] : asDict(argument).get(key);
    if (value === undefined) throw badFormat(`too few values for the format ${repr(pattern)}`);
    return value;
  };
  const size = (text: string): number => (text === "*" ? asCount(take()) : Number(text));

  let result = "";
  let end = 0;
  spendOnText(pattern.length);
  for (const match of pattern.matchAll(FIELD)) {
    const { key, flags = "", width = "", precision, conversion = "" } = match.groups ?? {};
    const field = {
      flags,
      width: size(width),
      precision: precision === undefined ? undefined : size(precision),
      conversion,
    };
    const text = match[0] === "%%" ? "%" : formatField(take(key), field);
    spend(5);
    spendOnText(text.length);
    result += pattern.slice(end, match.index) + text;
    end = match.index + match[0].length;
  }
  if (
    used < values.length &&
    !isMapping(argument) &&
    !(values[0] === argument && Array.isArray(argument))
  ) {
    throw badFormat(`too many values for the format ${repr(pattern)}`);
  }
  return result + pattern.slice(end);
}

function formatField(item: Item, field: Field): string {
  const { flags, width, precision, conversion } = field;
  let text: string;
  const convert = CONVERSIONS[conversion];
  if (convert) {
    text = firstCharacters(convert(item), precision);
  } else if (conversion === "c") {
    text = characterOf(item);
  } else {
    text = formatNumber(item, field);
  }
  const padding = repeat(" ", Math.abs(width) - lengthOf(text));
  return flags.includes("-") || width < 0 ? text + padding : padding + text;
}

function formatNumber(item: Item, { flags, width, precision, conversion }: Field): string {
  const isFloat = /[efg]/i.test(conversion);
  if (!isFloat && !/[diuoxX]/.test(conversion)) {
    throw badFormat(`the format "%${flags}${conversion}" is not supported`);
  }
  const isDecimal = "diu".includes(conversion);
  const given = isFloat || isDecimal ? asNumber(item) : asInteger(item);
  const number = isFloat ? Number(given) : truncate(given);

  let digits =
    typeof number === "number"
      ? floatDigits(number, conversion, precision, flags.includes("#"))
      : integerDigits(number, conversion);
  if (!isFloat) digits = repeat("0", (precision ?? 0) - digits.length) + digits;

  const sign = isNegative(number) ? "-" : (["+", " "].find((flag) => flags.includes(flag)) ?? "");
  const prefix = flags.includes("#") && !isDecimal && !isFloat ? `${sign}0${conversion}` : sign;
  const padsWithZeros = flags.includes("0") && !flags.includes("-");
  return prefix + repeat("0", padsWithZeros ? width - prefix.length - digits.length : 0) + digits;
}
