import { spend, spendOnText } from "../runtime/budget.ts";
import { asDict, asItems, asText, keyIn, numberIn } from "../runtime/expect.ts";
import {
  bare,
  describe,
  Instance,
  isMapping,
  type Item,
  readFrom,
  Tuple,
  Undefined,
} from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import type { Comparison } from "../syntax/tree.ts";
import { compareText, indexIn } from "./text.ts";

function areSameKind(a: Item[], b: Item[]): boolean {
  return a instanceof Tuple === b instanceof Tuple;
}

export function equals(left: Item, right: Item): boolean {
  spend(1);
  const a = bare(left);
  const b = bare(right);
  // `a if b` without `else` prints as empty text, and does not equal it.
  if (left instanceof Undefined !== right instanceof Undefined) return false;
  if (typeof a === "string") spendOnText(a.length);
  if (a === b) return true;
  if (a instanceof Instance) return a.compare?.(b) === 0;
  if (Array.isArray(a) && Array.isArray(b)) {
    if (!areSameKind(a, b) || a.length !== b.length) return false;
    return a.every((item, index) => equals(item, b[index] ?? null));
  }
  if (isMapping(a) && isMapping(b)) {
    const [ours, theirs] = [asDict(a), asDict(b)];
    if (ours.size !== theirs.size) return false;
    return [...ours].every(
      ([key, item]) => theirs.has(key) && equals(item, theirs.get(key) ?? null),
    );
  }
  const x = numberIn(a);
  const y = numberIn(b);
  return x !== undefined && y !== undefined && x <= y && x >= y;
}

/** Negative, zero or positive; NaN if a float that is not a number is involved. */
export function compare(left: Item, right: Item): number {
  spend(1);
  const a = bare(left);
  const b = bare(right);
  if (typeof a === "string" && typeof b === "string") return compareText(a, b);
  if (Array.isArray(a) && Array.isArray(b) && areSameKind(a, b)) {
    for (const [index, item] of a.entries()) {
      const other = b[index];
      if (other !== undefined && !equals(item, other)) return compare(item, other);
    }
    return a.length - b.length;
  }

  const order = a instanceof Instance ? a.compare?.(b) : undefined;
  if (order !== undefined) return order;

  const x = numberIn(a);
  const y = numberIn(b);
  if (x === undefined || y === undefined) {
    throw fault(
      `cannot order ${describe(a)} and ${describe(b)}`,
      "Convert one side with | int or | string. For versions, use the test: is version(...).",
    );
  }
  if (x < y) return -1;
  if (x > y) return 1;
  return x <= y ? 0 : NaN;
}

export function contains(container: Item, item: Item): boolean {
  const value = bare(container);
  if (container instanceof Undefined) return false;
  if (typeof value === "string") {
    spendOnText(value.length);
    return indexIn(value, asText(item)) >= 0;
  }
  if (!isMapping(value)) return asItems(value).some((candidate) => equals(candidate, item));
  const key = keyIn(item);
  return key !== undefined && readFrom(value, key) !== undefined;
}

export const COMPARISONS: Record<Comparison, (a: Item, b: Item) => boolean> = {
  "==": equals,
  "!=": (a, b) => !equals(a, b),
  "<": (a, b) => compare(a, b) < 0,
  "<=": (a, b) => compare(a, b) <= 0,
  ">": (a, b) => compare(a, b) > 0,
  ">=": (a, b) => compare(a, b) >= 0,
  in: (a, b) => contains(b, a),
  "not in": (a, b) => !contains(b, a),
};

/** A stable sort, reversed or not, as Python's `sorted` is. */
export function sortBy<T>(items: readonly T[], keyOf: (item: T) => Item, isReversed = false): T[] {
  const sign = isReversed ? -1 : 1;
  return items
    .map((item) => ({ item, key: keyOf(item) }))
    .sort((a, b) => sign * compare(a.key, b.key))
    .map(({ item }) => item);
}

/** A set by Python's equality. Only what is not a scalar has to be compared one by one. */
export class ItemSet {
  private readonly scalars = new Set<unknown>();
  private readonly containers: Item[] = [];

  constructor(items: readonly Item[] = []) {
    for (const item of items) this.add(item);
  }

  has(item: Item): boolean {
    const key = ItemSet.keyOf(item);
    return key === undefined ? contains(this.containers, item) : this.scalars.has(key);
  }

  /** Returns whether the item is new. */
  add(item: Item): boolean {
    if (this.has(item)) return false;
    const key = ItemSet.keyOf(item);
    if (key === undefined) this.containers.push(item);
    else this.scalars.add(key);
    return true;
  }

  private static keyOf(item: Item): unknown {
    const value = numberIn(item) ?? bare(item);
    if (typeof value === "number" && Number.isInteger(value)) return BigInt(value);
    if (typeof value === "string") spendOnText(value.length);
    return typeof value === "object" && value !== null ? undefined : value;
  }
}
