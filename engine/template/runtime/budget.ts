// What stops a runaway template. Rendering is synchronous, so one account serves the thread, and
// a variable that is rendered on the way draws on the budget of the template that read it.
import { LIMITS, MiB } from "../../../apis/limits.ts";
import { Problem } from "../../../apis/problem.ts";

const MAX_CALL_DEPTH = 200;
const MAX_INTEGER_BITS = 65_536;
const INTEGER_BOUND = 1n << BigInt(MAX_INTEGER_BITS);
// Copying is much cheaper than evaluating, so several characters or items make one step.
const CHARACTERS_A_STEP = 64;
const ITEMS_A_STEP = 8;
const DIGITS_A_STEP = 2;

let stepsLeft = Infinity;
let depth = 0;

function exceeded(message: string): Problem {
  const remedy = "Look for a loop, a recursion or a repetition that is larger than you meant.";
  return new Problem({ code: "LimitExceeded", message, remedy });
}

/** Runs a rendering, or a call within one. The outermost gets a fresh budget. */
export function descend<T>(work: () => T): T {
  if (depth >= MAX_CALL_DEPTH) throw exceeded(`calls are nested more than ${MAX_CALL_DEPTH} deep`);
  if (depth++ === 0) stepsLeft = LIMITS.renderSteps;
  try {
    return work();
  } finally {
    if (--depth === 0) stepsLeft = Infinity;
  }
}

export function spend(steps: number): void {
  stepsLeft -= steps;
  if (stepsLeft < 0) {
    throw exceeded(`the template takes more than ${LIMITS.renderSteps / 1e6} million steps`);
  }
}

export function checkTextSize(size: number): void {
  if (size > LIMITS.renderedBytes) {
    throw exceeded(`the template makes more than ${LIMITS.renderedBytes / MiB} MiB of text`);
  }
}

/** Call before making or reading text of this length. */
export function spendOnText(length: number): void {
  checkTextSize(length);
  spend(length / CHARACTERS_A_STEP);
}

/** Call before copying a list of this length. */
export function spendOnItems(count: number): void {
  spend(count > LIMITS.renderSteps ? count : count / ITEMS_A_STEP);
}

export function checkIntegerBits(bits: number): void {
  if (bits > MAX_INTEGER_BITS) throw exceeded(`an integer has more than ${MAX_INTEGER_BITS} bits`);
}

/** Call before working on an integer. Dividing or printing a long one takes more than linear time. */
export function checkedInteger(integer: bigint): bigint {
  if (BigInt.asIntN(64, integer) !== integer) {
    if ((integer < 0n ? -integer : integer) >= INTEGER_BOUND) checkIntegerBits(Infinity);
    spend(integer.toString(16).length / DIGITS_A_STEP);
  }
  return integer;
}

/** `BigInt(digits)`, which would take minutes over millions of them. */
export function readDigits(digits: string): bigint {
  checkIntegerBits(digits.length - "0b".length);
  return checkedInteger(BigInt(digits));
}

export function joinText(parts: readonly string[], separator: string): string {
  spendOnText(parts.reduce((sum, part) => sum + part.length + separator.length, 0));
  return parts.join(separator);
}
