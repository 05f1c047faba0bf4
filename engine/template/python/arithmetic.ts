import type { Problem } from "../../../apis/problem.ts";
import {
  checkedInteger,
  checkIntegerBits,
  checkTextSize,
  spendOnItems,
} from "../runtime/budget.ts";
import { asCount, numberIn } from "../runtime/expect.ts";
import { bare, describe, Instance, type Item, Markup, Tuple, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import type { Arithmetic } from "../syntax/tree.ts";
import { bitLength, nearestFloat, power } from "./exact.ts";
import { escapeArgument, escapeHtml, markedLike } from "./markup.ts";
import { formatPercent } from "./percent-format.ts";
import { str } from "./print.ts";
import { repeat } from "./text.ts";

type Operator = (left: Item, right: Item) => Item;

const SIGNS = { Add: "+", Sub: "-", Mul: "*", Div: "/", FloorDiv: "//", Mod: "%", Pow: "**" };

function numeric(
  operator: keyof typeof SIGNS,
  onIntegers: (a: bigint, b: bigint) => bigint | number,
  onFloats: (a: number, b: number) => number,
): Operator {
  return (left, right) => {
    const a = numberIn(left);
    const b = numberIn(right);
    if (a === undefined || b === undefined) {
      const [own, other] = operator === "Mul" && a !== undefined ? [right, left] : [left, right];
      const result = own instanceof Instance ? own.operate?.(operator, other) : undefined;
      if (result !== undefined) return result;
      throw fault(
        `cannot use "${SIGNS[operator]}" on ${describe(left)} and ${describe(right)}`,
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

function integerDivide(a: bigint, b: bigint): number {
  const [x, y] = [Number(a), Number(divisor(b))];
  if (Number.isSafeInteger(x) && Number.isSafeInteger(y)) return x / y;
  const quotient = b < 0n ? -nearestFloat(a, -b) : nearestFloat(a, b);
  if (!Number.isFinite(quotient)) throw outOfRange();
  return quotient;
}

function floatModulo(a: number, b: number): number {
  const remainder = a % divisor(b);
  if (remainder === 0) return b < 0 ? -0 : 0;
  return remainder < 0 === b < 0 ? remainder : remainder + b;
}

function floatFloorDivide(a: number, b: number): number {
  const remainder = a % divisor(b);
  const quotient = (a - remainder) / b - (remainder !== 0 && remainder < 0 !== b < 0 ? 1 : 0);
  if (quotient === 0) return 0 * (a / b);
  return Math.floor(quotient) + (quotient - Math.floor(quotient) > 0.5 ? 1 : 0);
}

export function floatPower(base: number, exponent: number): number {
  const result = power(exponent < 0 && exponent > -Infinity ? divisor(base) : base, exponent);
  if (Number.isFinite(base) && Number.isFinite(exponent) && !Number.isFinite(result)) {
    throw outOfRange();
  }
  return result;
}

function integerPower(base: bigint, exponent: bigint): bigint | number {
  if (exponent < 0n) return floatPower(toFloat(base), toFloat(exponent));
  const magnitude = base < 0n ? -base : base;
  if (magnitude > 1n) checkIntegerBits((bitLength(base) - 1) * Number(exponent));
  return base ** exponent;
}

function concatenate(a: string, b: string): string {
  checkTextSize(a.length + b.length);
  return a + b;
}

const addNumbers = numeric(
  "Add",
  (a, b) => a + b,
  (a, b) => a + b,
);
const multiplyNumbers = numeric(
  "Mul",
  (a, b) => a * b,
  (a, b) => a * b,
);
const moduloNumbers = numeric("Mod", integerModulo, floatModulo);

function add(left: Item, right: Item): Item {
  const a = bare(left);
  const b = bare(right);
  if (typeof a === "string" && typeof b === "string") {
    if (!(left instanceof Markup || right instanceof Markup)) return concatenate(a, b);
    return new Markup(concatenate(escapeHtml(left).text, escapeHtml(right).text));
  }
  if (!Array.isArray(a) || !Array.isArray(b) || a instanceof Tuple !== b instanceof Tuple) {
    return addNumbers(a, b);
  }
  spendOnItems(a.length + b.length);
  return a instanceof Tuple ? tuple(a.concat(b)) : a.concat(b);
}

function multiply(left: Item, right: Item): Item {
  const [operand, times] = numberIn(left) === undefined ? [left, right] : [right, left];
  const repeated = bare(operand);
  if (typeof repeated === "string") return markedLike(operand, repeat(repeated, asCount(times)));
  if (!Array.isArray(repeated)) return multiplyNumbers(left, right);

  const length = repeated.length * Math.max(0, asCount(times));
  spendOnItems(length);
  const items = Array.from({ length }, (_, index) => repeated[index % repeated.length] ?? null);
  return repeated instanceof Tuple ? tuple(items) : items;
}

export const OPERATORS: Record<Arithmetic, Operator> = {
  Add: add,
  Sub: numeric(
    "Sub",
    (a, b) => a - b,
    (a, b) => a - b,
  ),
  Mul: multiply,
  Div: numeric("Div", integerDivide, (a, b) => a / divisor(b)),
  FloorDiv: numeric("FloorDiv", (a, b) => (a - integerModulo(a, b)) / b, floatFloorDivide),
  Mod: (left, right) => {
    const pattern = bare(left);
    if (typeof pattern !== "string") return moduloNumbers(left, right);
    const values = left instanceof Markup ? escapeArgument(right) : right;
    return markedLike(left, formatPercent(pattern, values));
  },
  Pow: numeric("Pow", integerPower, floatPower),
  Concat: (left, right) => concatenate(str(left), str(right)),
};
