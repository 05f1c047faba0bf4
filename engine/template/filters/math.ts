import { floatPower, toFloat } from "../python/arithmetic.ts";
import { naturalLog } from "../python/exact.ts";
import { repr } from "../python/print.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asNumber } from "../runtime/expect.ts";
import type { Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { asFloat } from "./numbers.ts";

// log10(2) in two parts, so that the first can be multiplied without rounding.
const LOG10_OF_TWO = [0.30102999566361177, 3.694239077158931e-13] as const;

function floatOf(item: Item): number {
  return toFloat(asNumber(item));
}

function positive(item: Item): number {
  const float = floatOf(item);
  if (float <= 0) throw fault(`${repr(item)} has no logarithm`, "Use a number above zero.");
  return float;
}

/** By way of the nearest power of two towards 1, which is how the C library comes to round it. */
function commonLog(float: number): number {
  if (!Number.isFinite(float)) return float;
  let twos = Math.floor(Math.log2(float));
  if (2 ** twos > float) twos--;
  if (twos < 0) twos++;
  const [high, low] = LOG10_OF_TWO;
  return twos * low + Math.LOG10E * naturalLog(float / 2 ** twos) + twos * high;
}

function logarithm(item: Item, base: Item = Math.E): number {
  if (floatOf(base) === 10) return commonLog(positive(item));
  if (floatOf(base) === 1) throw fault("a logarithm's base is 1", "Use another base.");
  return naturalLog(positive(item)) / naturalLog(positive(base));
}

function root(item: Item, base: Item = 2n): number {
  const [float, degree] = [floatOf(item), asFloat(base)];
  if (degree === 0) throw fault("a root's degree is zero", "Use 2 for the square root.");
  return degree === 2 && float >= 0 ? Math.sqrt(float) : floatPower(float, 1 / degree);
}

export const MATH_FILTERS: Builtins = {
  log: ["x, base?", logarithm],
  pow: ["x, y", (base, exponent) => floatPower(floatOf(base), floatOf(exponent))],
  root: ["x, base?", root],
};
