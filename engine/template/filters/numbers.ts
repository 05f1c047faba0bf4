import { OPERATORS, toFloat } from "../python/arithmetic.ts";
import { divideToEven, isNegative, scaleAndRound, truncate } from "../python/decimal.ts";
import { repr } from "../python/print.ts";
import { replaceEach, strip } from "../python/text.ts";
import { checkedInteger, checkIntegerBits, spend } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asCount, asNumber, asText, mismatch, numberIn } from "../runtime/expect.ts";
import { bare, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

const FLOAT = /^[-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?$/;
const PREFIXES: Partial<Record<string, number>> = { "0b": 2, "0o": 8, "0x": 16 };
/** Beyond this many places, no float has a digit. */
const MAX_PLACES = 400;

/** Unicode keeps each script's ten digits in a row, and some rows next to each other. */
function withAsciiDigits(text: string): string {
  return replaceEach(text, /(?![0-9])\p{Nd}/gu, ([digit]) => {
    const codePoint = digit.codePointAt(0) ?? 0;
    let before = 0;
    while (/\p{Nd}/u.test(String.fromCodePoint(codePoint - before - 1))) before++;
    return String(before % 10);
  });
}

export function readFloat(text: string): number | undefined {
  const plain = withAsciiDigits(strip(text))
    .toLowerCase()
    .replace(/(?<=\d)_(?=\d)/g, "");
  if (FLOAT.test(plain)) return Number(plain);
  if (/^[-+]?inf(inity)?$/.test(plain)) return plain.startsWith("-") ? -Infinity : Infinity;
  return /^[-+]?nan$/.test(plain) ? NaN : undefined;
}

export function readInteger(text: string, base: number): bigint | undefined {
  const plain = withAsciiDigits(strip(text)).toLowerCase();
  const [, sign, body] = /^([-+]?)([\da-z]+(?:_[\da-z]+)*)$/.exec(plain) ?? [];
  if (body === undefined) return undefined;
  const prefixed = PREFIXES[body.slice(0, 2)];
  const radix = base === 0 ? (prefixed ?? 10) : base;
  const digits = (prefixed === radix ? body.slice(2) : body).replaceAll("_", "");
  if (base === 0 && prefixed === undefined && /^0+[1-9]/.test(digits)) return undefined;

  let integer: bigint | undefined;
  spend(digits.length);
  for (const character of digits) {
    const digit = parseInt(character, radix);
    if (Number.isNaN(digit)) return undefined;
    integer = checkedInteger((integer ?? 0n) * BigInt(radix) + BigInt(digit));
  }
  return sign === "-" && integer ? -integer : integer;
}

function toInteger(item: Item, fallback: Item = 0n, base: Item = 10n): Item {
  const value = bare(item);
  const number =
    typeof value === "string"
      ? (readInteger(value, asCount(base)) ?? readFloat(value))
      : numberIn(value);
  return number === undefined || Number.isNaN(number) ? fallback : truncate(number);
}

/** Python's `float(item)`. */
export function asFloat(item: Item): number {
  const value = bare(item);
  const number = typeof value === "string" ? readFloat(value) : numberIn(value);
  if (number === undefined) throw mismatch("a number", item);
  return toFloat(number);
}

function toFloatOr(item: Item, fallback: Item = 0): Item {
  const value = bare(item);
  const number = typeof value === "string" ? readFloat(value) : numberIn(value);
  return number === undefined ? fallback : toFloat(number);
}

export function absolute<T extends bigint | number>(number: T): T;
export function absolute(number: bigint | number): bigint | number {
  return isNegative(number) ? -number : number;
}

function roundToEven(number: bigint | number, places: number): bigint | number {
  if (typeof number === "bigint") {
    checkIntegerBits(-places);
    const unit = checkedInteger(10n ** BigInt(Math.max(0, -places)));
    return divideToEven(absolute(number), unit) * (number < 0n ? -unit : unit);
  }
  if (!Number.isFinite(number) || places > MAX_PLACES) return number;
  return Number(`${isNegative(number) ? "-" : ""}${scaleAndRound(number, places)}e${-places}`);
}

function round(item: Item, precision: Item = 0n, method: Item = "common"): Item {
  const [number, places, name] = [asNumber(item), asCount(precision), asText(method)];
  if (name === "common") return roundToEven(number, places);
  if (name !== "ceil" && name !== "floor") {
    throw fault(`unknown way to round ${repr(name)}`, "Use common, ceil or floor.");
  }
  const scale = OPERATORS.Pow(10n, BigInt(places));
  const scaled = asNumber(OPERATORS.Mul(number, scale));
  return OPERATORS.Div(truncate(typeof scaled === "bigint" ? scaled : Math[name](scaled)), scale);
}

export const NUMBER_FILTERS: Builtins = {
  int: ["value, default?, base?", toInteger],
  float: ["value, default?", toFloatOr],
  abs: ["x", (item) => absolute(asNumber(item))],
  round: ["value, precision?, method?", round],
};
