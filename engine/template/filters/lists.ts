import { OPERATORS } from "../python/arithmetic.ts";
import { markedLike } from "../python/markup.ts";
import { str } from "../python/print.ts";
import { lengthOf, reverse } from "../python/text.ts";
import { getPath, undefinedBecause } from "../runtime/access.ts";
import { joinText, spend } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asCount, asInteger, asItems } from "../runtime/expect.ts";
import { bare, isMapping, isTruthy, type Item, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

function sizeOf(item: Item): bigint {
  const value = bare(item);
  if (typeof value === "string") return BigInt(lengthOf(value));
  return BigInt(
    value instanceof Map ? value.size : (Array.isArray(value) ? value : asItems(value)).length,
  );
}

function end(name: string, index: number): Builtin {
  return [
    "seq",
    (items) => {
      const item = (Array.isArray(items) ? items : asItems(items)).at(index);
      return item === undefined ? undefinedBecause(`an empty list has no ${name} item`) : item;
    },
  ];
}

function reversed(item: Item): Item {
  const value = bare(item);
  return typeof value === "string" ? markedLike(item, reverse(value)) : asItems(value).toReversed();
}

function join(items: Item, separator: Item = "", attribute: Item = null): string {
  return joinText(
    asItems(items).map((item) => str(getPath(item, attribute))),
    str(separator),
  );
}

function sum(items: Item, attribute: Item = null, start: Item = 0n): Item {
  return asItems(items).reduce(
    (total, item) => OPERATORS.Add(total, getPath(item, attribute)),
    start,
  );
}

function flatten(items: Item, levels: Item = null, skipNulls: Item = true): Item[] {
  const depth = levels === null ? Infinity : asCount(levels);
  return asItems(items).flatMap((item) => {
    spend(1);
    const value = bare(item);
    if (isTruthy(skipNulls) && (value === null || value === "None" || value === "null")) return [];
    if (!Array.isArray(item) || depth < 1) return [item];
    return flatten(item, levels === null ? null : BigInt(depth - 1), skipNulls);
  });
}

/** What Ansible's `with_items` goes through: a lone value, a map's keys, or a list less one level. */
function loopItems(value: Item): Item[] {
  return Array.isArray(value) || isMapping(value) ? flatten(value, 1n, false) : [value];
}

function positive(item: Item): number {
  const count = asCount(item);
  if (count < 1) throw fault(`cannot divide a list by ${count}`, "Use a number above zero.");
  spend(count);
  return count;
}

function batch(list: Item, size: Item, filler: Item = null): Item {
  const [items, length] = [asItems(list), positive(size)];
  return Array.from({ length: Math.ceil(items.length / length) }, (_, row) => {
    const part = items.slice(row * length, (row + 1) * length);
    while (filler !== null && part.length < length) part.push(filler);
    return part;
  });
}

function slice(list: Item, count: Item, filler: Item = null): Item {
  const [items, length] = [asItems(list), positive(count)];
  const longer = items.length % length;
  const startOf = (column: number): number =>
    column * Math.floor(items.length / length) + Math.min(column, longer);
  return Array.from({ length }, (_, column) => {
    const part = items.slice(startOf(column), startOf(column + 1));
    return filler !== null && column >= longer ? [...part, filler] : part;
  });
}

export function zip(
  lists: readonly Item[],
  pickLength: typeof Math.min,
  filler: Item = null,
): Item[] {
  const columns = lists.map(asItems);
  const length = pickLength(...columns.map((column) => column.length));
  spend(length * columns.length);
  return Array.from({ length }, (_, row) =>
    tuple(columns.map((column) => (row < column.length ? (column[row] ?? null) : filler))),
  );
}

export function product(first: Item, others: Item, repeat: Item = 1n): Item {
  const factors = asItems(OPERATORS.Mul([first, ...asItems(others)], repeat)).map(asItems);
  spend(factors.reduce((size, factor) => size * Math.max(1, factor.length), factors.length));
  const rows = factors.reduce<Item[][]>(
    (heads, factor) => heads.flatMap((head) => factor.map((item) => [...head, item])),
    [[]],
  );
  return rows.map(tuple);
}

/** Every way to pick `size` of the items: in any order, or only in that of the list. */
function selections(list: Item, size: Item, isOrdered: boolean): Item[] {
  const items = asItems(list);
  const wanted = size === null ? items.length : asCount(size);
  if (wanted < 0) throw fault(`cannot pick ${wanted} items`, "Use a number that is not negative.");
  function extend(picked: number[]): Item[] {
    spend(2 * picked.length);
    if (picked.length === wanted) return [tuple(picked.map((index) => items[index] ?? null))];
    spend(items.length);
    const last = items.length - wanted + picked.length;
    const isFree = (index: number): boolean =>
      isOrdered ? index > (picked.at(-1) ?? -1) && index <= last : !picked.includes(index);
    return items.flatMap((_, index) => (isFree(index) ? extend([...picked, index]) : []));
  }
  return wanted > items.length ? [] : extend([]);
}

export const LIST_FILTERS: Builtins = {
  length: ["obj", sizeOf],
  count: ["obj", sizeOf],
  first: end("first", 0),
  last: end("last", -1),
  list: ["value", (items) => [...asItems(items)]],
  reverse: ["value", reversed],
  join: ["value, d?, attribute?", join],
  sum: ["iterable, attribute?, start?", sum],
  flatten: ["list, levels?, skip_nulls?", flatten],
  loop_items: ["value", loopItems],
  batch: ["value, linecount, fill_with?", batch],
  slice: ["value, slices, fill_with?", slice],
  zip: ["list, *others", (first, others) => zip([first, ...asItems(others)], Math.min)],
  zip_longest: [
    "list, *others, fillvalue?",
    (first, others, filler) => zip([first, ...asItems(others)], Math.max, filler),
  ],
  product: ["list, *others, repeat?", product],
  permutations: ["iterable, r?", (list, size = null) => selections(list, size, false)],
  combinations: ["iterable, r", (list, size) => selections(list, asInteger(size), true)],
};
