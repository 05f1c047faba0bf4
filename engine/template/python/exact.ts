// Floats that are rounded once, from the exact result. V8's `**` and `Math.log` are often one
// digit away from the C library's, and that digit would be printed.
import { spend } from "../runtime/budget.ts";
import { divideToEven, partsOf } from "./decimal.ts";

/** Logarithms are worked out as integers, in units of two to the minus this. */
const PLACES = 192n;
const ONE = 1n << PLACES;
const STEPS_A_RESULT = 300;
const MAX_EXACT_POWER = 64;

export function bitLength(integer: bigint): number {
  return integer === 0n ? 0 : (integer < 0n ? -integer : integer).toString(2).length;
}

/** The float nearest to `numerator / denominator * 2 ** shift`. The denominator is positive. */
export function nearestFloat(numerator: bigint, denominator: bigint, shift = 0): number {
  if (numerator < 0n) return -nearestFloat(-numerator, denominator, shift);
  const inUnits = (power: number): [bigint, bigint] =>
    shift >= power
      ? [numerator << BigInt(shift - power), denominator]
      : [numerator, denominator << BigInt(power - shift)];
  const estimate = bitLength(numerator) - bitLength(denominator) + shift;
  const [top, bottom] = inUnits(estimate);
  const unit = Math.max(estimate - (top < bottom ? 53 : 52), -1074);
  return Number(divideToEven(...inUnits(unit))) * 2 ** unit;
}

/** For a number from one to two, by the series of the inverse hyperbolic tangent. */
function logNearOne(number: bigint): bigint {
  const ratio = ((number - ONE) << PLACES) / (number + ONE);
  const square = (ratio * ratio) >> PLACES;
  let sum = 0n;
  for (let term = ratio, odd = 1n; term > 0n; term = (term * square) >> PLACES, odd += 2n) {
    sum += term / odd;
  }
  return 2n * sum;
}

let knownLogOfTwo: bigint | undefined;

function logOfTwo(): bigint {
  return (knownLogOfTwo ??= logNearOne(2n * ONE));
}

function preciseLog(float: number): bigint {
  spend(STEPS_A_RESULT);
  const [digits, shift] = partsOf(float);
  const top = bitLength(digits) - 1;
  return logNearOne((digits << PLACES) >> BigInt(top)) + BigInt(top + shift) * logOfTwo();
}

/** For a float above zero. */
export function naturalLog(float: number): number {
  return Number.isFinite(float) ? nearestFloat(preciseLog(float), ONE) : float;
}

export function power(base: number, exponent: number): number {
  if (base === 1 || (base === -1 && Math.abs(exponent) === Infinity)) return 1;
  const rough = base ** exponent;
  if (rough === 0 || exponent === 0 || !Number.isFinite(rough)) return rough;

  const magnitude = Math.abs(base);
  if (Number.isInteger(exponent) && exponent > 0 && exponent <= MAX_EXACT_POWER) {
    spend(exponent);
    const [digits, shift] = partsOf(magnitude);
    return Math.sign(rough) * nearestFloat(digits ** BigInt(exponent), 1n, shift * exponent);
  }
  const [digits, shift] = partsOf(exponent);
  const logarithm = (preciseLog(magnitude) * digits) << BigInt(shift);
  const rest = logarithm % logOfTwo();
  let sum = 0n;
  for (let term = ONE, count = 1n; term !== 0n; term = (term * rest) / (ONE * count++)) sum += term;
  return Math.sign(rough) * nearestFloat(sum, ONE, Number(logarithm / logOfTwo()));
}
