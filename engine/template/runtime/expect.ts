// Takes an item as the type that an operation needs, or says why it cannot.
import type { Problem } from "../../../apis/problem.ts";
import { textOf } from "../../../apis/values/value.ts";
import { LazyMap } from "../contract.ts";
import { checkedInteger, spend, spendOnItems, spendOnText } from "./budget.ts";
import { bare, describe, type Dict, isMapping, type Item, readFrom } from "./item.ts";
import { fault } from "./problems.ts";
import { unlistedOf, withUnlisted } from "./unlisted.ts";

export function mismatch(wanted: string, found: Item): Problem {
  return fault(
    `expected ${wanted}, found ${describe(found)}`,
    "Check the value, or convert it with a filter such as string, int or list.",
  );
}

export function asText(item: Item): string {
  const value = bare(item);
  if (typeof value !== "string") throw mismatch("text", item);
  return value;
}

/** As in Python, a boolean counts as an integer. */
export function numberIn(item: Item): bigint | number | undefined {
  const value = bare(item);
  if (typeof value === "boolean") return BigInt(value);
  if (typeof value === "bigint") return checkedInteger(value);
  return typeof value === "number" ? value : undefined;
}

export function asNumber(item: Item): bigint | number {
  const number = numberIn(item);
  if (number === undefined) throw mismatch("a number", item);
  return number;
}

export function asInteger(item: Item): bigint {
  const number = numberIn(item);
  if (typeof number !== "bigint") throw mismatch("an integer", item);
  return number;
}

/** An integer that serves as an index, a width or a count. */
export function asCount(item: Item): number {
  return Number(asInteger(item));
}

/** A map's keys are text, so a number or a boolean stands for its spelling. */
export function keyIn(item: Item): string | undefined {
  const value = bare(item);
  if (typeof value === "bigint") checkedInteger(value);
  if (typeof value !== "string") return typeof value === "boolean" ? String(value) : textOf(item);
  spendOnText(value.length);
  return value;
}

export function asKey(item: Item): string {
  const key = keyIn(item);
  if (key === undefined) throw mismatch("text or a number as a key", item);
  return key;
}

/** The result may be the item itself: do not change it. */
export function asDict(item: Item): Dict {
  const value = bare(item);
  if (value instanceof Map) {
    spendOnItems(value.size);
    return value;
  }
  if (!(value instanceof LazyMap)) throw mismatch("a map", item);

  const dict: Dict = new Map();
  for (const key of value.keys()) {
    const entry = readFrom(value, key);
    if (entry !== undefined) dict.set(key, entry);
  }
  spend(dict.size);
  // A listed entry that a copy lacks has been taken out of it.
  return withUnlisted(dict, (key) => (dict.has(key) ? undefined : value.get(key)));
}

export function copyOf(dict: Dict): Dict {
  return withUnlisted(new Map(dict), unlistedOf(dict));
}

/** What `for` would visit. The result may be the item itself: do not change it. */
export function asItems(item: Item): readonly Item[] {
  const value = bare(item);
  if (typeof value === "string") {
    spend(value.length);
    return Array.from(value);
  }
  const items = isMapping(value) ? [...value.keys()] : value;
  if (!Array.isArray(items)) throw mismatch("a list", item);
  spendOnItems(items.length);
  return items;
}

export function asPair(item: Item): [Item, Item] {
  const [first, second, ...more] = asItems(item);
  if (first === undefined || second === undefined || more.length > 0)
    throw mismatch("a pair", item);
  return [first, second];
}

/** What Python's `dict(item)` makes: a copy of a map, or a map of pairs. */
export function toDict(item: Item): Dict {
  if (isMapping(item)) return copyOf(asDict(item));
  const pairs = asItems(item).map(asPair);
  return new Map(pairs.map(([key, value]) => [asKey(key), value]));
}
