import type { Problem } from "../../../apis/problem.ts";
import {
  checkedInteger,
  checkIntegerBits,
  checkTextSize,
  spendOnItems,
} from "../runtime/budget.ts";
import { asCount, numberIn } from "../runtime/expect.ts";
import { bare, describe, type Item, Tuple, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import type { Arithmetic } from "../syntax/tree.ts";
import { formatPercent } from "./percent-format.ts";
import { str } from "./print.ts";
import { repeat } from "./text.ts";

type Operator = (left: Item, right: Item) => Item;

function numeric(
  sign: string,
  onIntegers: (a: bigint, b: bigint) => bigint | number,
  onFloats: (a: number, b: number) => number,
): Operator {
  return (left, right) => {
    const a = numberIn(left);
    const b = numberIn(right);
    if (a === undefined || b === undefined) {
      throw fault(
        `cannot use "${sign}" on ${describe(left)} and ${describe(right)}`,
        'Convert one side with | int, | float or | list. To join text, use "~".',
      );
    }
    if (typeof a === "number" || typeof b === "number") return onFloats(toFloat(a), toFloat(b));
    const result = onIntegers(a, b);
    return typeof result === "bigint" ? checkedInteger(result) : result;
  };
}

function outOfRange(): Problem {
  return fault("the result cannot be a float", "Use smaller numbers, and no root of a negative.");
}

export function toFloat(number: bigint | number): number {
  const float = Number(number);
  if (typeof number === "bigint" && !Number.isFinite(float)) throw outOfRange();
  return float;
}

function divisor<T extends bigint | number>(number: T): T {
  if (Number(number) === 0) throw fault("division by zero", "Check the divisor first.");
  return number;
}

/** The remainder takes the divisor's sign. */
function integerModulo(a: bigint, b: bigint): bigint {
  return ((a % divisor(b)) + b) % b;
}

function floatModulo(a: number, b: number): number {
  const remainder = a % divisor(b);
  if (remainder === 0) return b < 0 ? -0 : 0;
  return remainder < 0 === b < 0 ? remainder : remainder + b;
}

function floatFloorDivide(a: number, b: number): number {
  const quotient = Math.round((a - floatModulo(a, b)) / b);
  return quotient === 0 ? 0 * (a / b) : quotient;
}

function floatPower(base: number, exponent: number): number {
  const result = (exponent < 0 ? divisor(base) : base) ** exponent;
  if (Number.isFinite(base) && Number.isFinite(exponent) && !Number.isFinite(result)) {
    throw outOfRange();
  }
  return result;
}

function integerPower(base: bigint, exponent: bigint): bigint | number {
  if (exponent < 0n) return 1 / toFloat(divisor(integerPower(base, -exponent)));
  const magnitude = base < 0n ? -base : base;
  if (magnitude > 1n) checkIntegerBits((magnitude.toString(2).length - 1) * Number(exponent));
  return base ** exponent;
}

function concatenate(a: string, b: string): string {
  checkTextSize(a.length + b.length);
  return a + b;
}

const addNumbers = numeric(
  "+",
  (a, b) => a + b,
  (a, b) => a + b,
);
const multiplyNumbers = numeric(
  "*",
  (a, b) => a * b,
  (a, b) => a * b,
);
const moduloNumbers = numeric("%", integerModulo, floatModulo);

function add(left: Item, right: Item): Item {
  const a = bare(left);
  const b = bare(right);
  if (typeof a === "string" && typeof b === "string") return concatenate(a, b);
  if (!Array.isArray(a) || !Array.isArray(b) || a instanceof Tuple !== b instanceof Tuple) {
    return addNumbers(a, b);
  }
  spendOnItems(a.length + b.length);
  return a instanceof Tuple ? tuple(a.concat(b)) : a.concat(b);
}

function multiply(left: Item, right: Item): Item {
  const [repeated, times] =
    numberIn(left) === undefined ? [bare(left), right] : [bare(right), left];
  if (typeof repeated === "string") return repeat(repeated, asCount(times));
  if (!Array.isArray(repeated)) return multiplyNumbers(left, right);

  const length = repeated.length * Math.max(0, asCount(times));
  spendOnItems(length);
  const items = Array.from({ length }, (_, index) => repeated[index % repeated.length] ?? null);
  return repeated instanceof Tuple ? tuple(items) : items;
}

export const OPERATORS: Record<Arithmetic, Operator> = {
  Add: add,
  Sub: numeric(
    "-",
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  Mul: multiply,
  Div: numeric(
    "/",
    (a, b) => toFloat(a) / toFloat(divisor(b)),
    (a, b) => a / divisor(b),
  ),
  FloorDiv: numeric("//", (a, b) => (a - integerModulo(a, b)) / b, floatFloorDivide),
  Mod: (left, right) => {
    const pattern = bare(left);
    return typeof pattern === "string" ? formatPercent(pattern, right) : moduloNumbers(left, right);
  },
  Pow: numeric("**", integerPower, floatPower),
  Concat: (left, right) => concatenate(str(left), str(right)),
};
