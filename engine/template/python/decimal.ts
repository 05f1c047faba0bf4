// Decimal digits of floats. Python rounds the exact value half to even; `toFixed` rounds half up.
import { spend } from "../runtime/budget.ts";

/** The whole number nearest to `|float| * 10 ** places`. */
export function scaleAndRound(float: number, places: number): bigint {
  spend(places ** 2 / 100);
  let mantissa = Math.abs(float);
  let denominator = 1n;
  for (; !Number.isInteger(mantissa); mantissa *= 2) denominator *= 2n;

  const scale = 10n ** BigInt(Math.abs(places));
  if (places < 0) return divideToEven(BigInt(mantissa), denominator * scale);
  return divideToEven(BigInt(mantissa) * scale, denominator);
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

function general(float: number, precision: number): string {
  const places = Math.max(precision, 1) - 1;
  const { exponent } = significant(float, places);
  const isPlain = exponent >= -4 && exponent <= places;
  const text = isPlain ? fixed(float, places - exponent) : scientific(float, places);
  return text.includes(".") ? text.replace(/\.?0*(?=e|$)/, "") : text;
}

/** The digits of `|float|` for the conversion `e`, `f` or `g`, in either case. */
export function floatDigits(float: number, conversion: string, precision = 6): string {
  const lower = conversion.toLowerCase();
  let text = Number.isNaN(float) ? "nan" : "inf";
  if (Number.isFinite(float)) {
    const print = lower === "f" ? fixed : lower === "e" ? scientific : general;
    text = print(float, precision);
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
  return typeof number === "bigint" ? number : BigInt(Math.trunc(number));
}
