// Decimal digits of floats. Python rounds the exact value half to even; `toFixed` rounds half up.
import { spend } from "../runtime/budget.ts";
import { fault } from "../runtime/problems.ts";

/** A finite float as `digits * 2 ** shift`, where `shift` is not above zero. */
export function partsOf(float: number): [digits: bigint, shift: number] {
  let [scaled, shift] = [float, 0];
  for (; !Number.isInteger(scaled); shift--) scaled *= 2;
  return [BigInt(scaled), shift];
}

/** The whole number nearest to `|float| * 10 ** places`. */
export function scaleAndRound(float: number, places: number): bigint {
  spend(10 + places ** 2 / 100);
  const [digits, shift] = partsOf(Math.abs(float));
  const denominator = 1n << BigInt(-shift);

  const scale = 10n ** BigInt(Math.abs(places));
  if (places < 0) return divideToEven(digits, denominator * scale);
  return divideToEven(digits * scale, denominator);
}

/** For numbers that are not negative. */
export function divideToEven(numerator: bigint, denominator: bigint): bigint {
  const quotient = numerator / denominator;
  const excess = 2n * (numerator % denominator) - denominator;
  return excess > 0n || (excess === 0n && quotient % 2n === 1n) ? quotient + 1n : quotient;
}

function withPoint(digits: string, places: number): string {
  const padded = digits.padStart(places + 1, "0");
  return places === 0 ? padded : `${padded.slice(0, -places)}.${padded.slice(-places)}`;
}

export function fixed(float: number, places: number): string {
  return withPoint(scaleAndRound(float, places).toString(), places);
}

function significant(float: number, places: number): { digits: string; exponent: number } {
  const exponent = Number(float.toExponential(30).split("e")[1]);
  const digits = scaleAndRound(float, places - exponent).toString();
  const hasCarried = digits.length > places + 1;
  return hasCarried
    ? { digits: digits.slice(0, -1), exponent: exponent + 1 }
    : { digits, exponent };
}

function scientific(float: number, places: number): string {
  const { digits, exponent } = significant(float, places);
  const power = String(Math.abs(exponent)).padStart(2, "0");
  return `${withPoint(digits, places)}e${exponent < 0 ? "-" : "+"}${power}`;
}

/** `spare` is the number of digits that must be left for after the point. */
function general(float: number, precision: number, spare: number): string {
  const places = Math.max(precision, 1) - 1;
  const { exponent } = significant(float, places);
  const isPlain = exponent >= -4 && exponent <= places - spare;
  return isPlain ? fixed(float, places - exponent) : scientific(float, places);
}

function finiteDigits(float: number, conversion: string, precision: number): string {
  if (conversion === "f") return fixed(float, precision);
  if (conversion === "e") return scientific(float, precision);
  return general(float, precision, conversion === "" ? 1 : 0);
}

/**
 * The digits of `|float|` for the conversion `e`, `f` or `g`, in either case, or for none, which is
 * a `g` that always looks like a float. The alternate form keeps the point and the zeros after it.
 */
export function floatDigits(
  float: number,
  conversion: string,
  precision = 6,
  isAlternate = false,
): string {
  const lower = conversion.toLowerCase();
  let text = Number.isNaN(float) ? "nan" : "inf";
  if (Number.isFinite(float)) {
    text = finiteDigits(float, lower, precision);
    if (isAlternate) text = text.replace(/^\d+(?=e|$)/, "$&.");
    else if (/^g?$/.test(lower)) text = text.replace(/(?:(\.\d*[1-9])|\.)0*(?=e|$)/, "$1");
    if (lower === "") text = text.replace(/^\d+$/, "$&.0");
  }
  return lower === conversion ? text : text.toUpperCase();
}

/** The digits of `|integer|` for the conversion `b`, `o`, `x` or `X`; else in decimal. */
export function integerDigits(integer: bigint, conversion: string): string {
  const radix = { b: 2, o: 8, x: 16, X: 16 }[conversion] ?? 10;
  const digits = (integer < 0n ? -integer : integer).toString(radix);
  return conversion === "X" ? digits.toUpperCase() : digits;
}

export function isNegative(number: bigint | number): boolean {
  return number < 0 || Object.is(number, -0);
}

export function truncate(number: bigint | number): bigint {
  if (typeof number === "bigint") return number;
  if (Number.isFinite(number)) return BigInt(Math.trunc(number));
  throw fault("an infinite float, or one that is not a number, is no integer", "Check it first.");
}
