// Filters that sort, group or compare the items of lists.
import { itemsOf } from "../methods/dict.ts";
import { compare, equals, ItemSet, sortBy } from "../python/compare.ts";
import { getPath, undefinedBecause } from "../runtime/access.ts";
import { spendOnText } from "../runtime/budget.ts";
import type { Builtin, Builtins } from "../runtime/builtin.ts";
import { asItems, asText } from "../runtime/expect.ts";
import { bare, isMapping, isTruthy, type Item, Tuple, Undefined } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { loose } from "../tests/versions.ts";

function keyOf(item: Item, caseSensitive: Item, attribute: Item): Item {
  const key = bare(getPath(item, attribute));
  if (typeof key !== "string" || isTruthy(caseSensitive)) return key;
  spendOnText(key.length);
  return key.toLowerCase();
}

function sort(
  items: Item,
  reverse: Item = false,
  caseSensitive: Item = false,
  attribute: Item = null,
): Item[] {
  const given = bare(attribute);
  const paths = typeof given === "string" ? given.split(",") : [given];
  const keysOf = (item: Item): Item => paths.map((path) => keyOf(item, caseSensitive, path));
  return sortBy(asItems(items), keysOf, isTruthy(reverse));
}

function sortMap(
  map: Item,
  caseSensitive: Item = false,
  by: Item = "key",
  reverse: Item = false,
): Item {
  const position = ["key", "value"].indexOf(asText(by));
  if (position < 0) throw fault(`cannot sort by "${asText(by)}"`, 'Use "key" or "value".');
  return sort(itemsOf(map), reverse, caseSensitive, BigInt(position));
}

function extreme(sign: number): Builtin {
  return [
    "value, case_sensitive?, attribute?",
    (list, caseSensitive = false, attribute = null) => {
      const items = asItems(list);
      if (items.length === 0)
        return undefinedBecause("an empty list has no least or greatest item");
      const key = (item: Item): Item => keyOf(item, caseSensitive, attribute);
      return items.reduce((best, item) => (sign * compare(key(item), key(best)) > 0 ? item : best));
    },
  ];
}

function groupBy(
  items: Item,
  attribute: Item,
  fallback: Item = null,
  caseSensitive: Item = false,
): Item {
  const labelled = asItems(items).map((item) => {
    const found = getPath(item, attribute);
    const label = found instanceof Undefined && fallback !== null ? fallback : found;
    return { item, label, key: keyOf(label, caseSensitive, null) };
  });
  const groups: { key: Item; label: Item; members: Item[] }[] = [];
  for (const { item, label, key } of sortBy(labelled, (entry) => entry.key)) {
    const last = groups.at(-1);
    if (last && equals(last.key, key)) last.members.push(item);
    else groups.push({ key, label, members: [item] });
  }
  return groups.map(({ label, members }) => Tuple.named({ grouper: label, list: members }));
}

function unique(items: Item, caseSensitive: Item = null, attribute: Item = null): Item[] {
  // Ansible heeds case once a list or a map is among the items.
  const isNested = (item: Item): boolean =>
    isMapping(item) || (Array.isArray(item) && !(item instanceof Tuple));
  const heedsCase = caseSensitive ?? (attribute === null && asItems(items).some(isNested));
  const seen = new ItemSet();
  return asItems(items).filter((item) => seen.add(keyOf(item, heedsCase, attribute)));
}

function union(a: Item, b: Item): Item[] {
  return unique(asItems(a).concat(asItems(b)), true);
}

function sieve(a: Item, b: Item, keepsShared: boolean): Item[] {
  const others = new ItemSet(asItems(b));
  return unique(a, true).filter((item) => others.has(item) === keepsShared);
}

function sortVersions(versions: Item, isReversed: Item = false): Item {
  return sortBy(asItems(versions), (version) => loose(asText(version)) ?? [], isTruthy(isReversed));
}

export const ORDERING_FILTERS: Builtins = {
  sort: ["value, reverse?, case_sensitive?, attribute?", sort],
  version_sort: ["value, reverse?", sortVersions],
  dictsort: ["value, case_sensitive?, by?, reverse?", sortMap],
  min: extreme(-1),
  max: extreme(1),
  groupby: ["value, attribute, default?, case_sensitive?", groupBy],
  unique: ["value, case_sensitive?, attribute?", unique],
  union: ["a, b", union],
  intersect: ["a, b", (a, b) => sieve(a, b, true)],
  difference: ["a, b", (a, b) => sieve(a, b, false)],
  symmetric_difference: ["a, b", (a, b) => sieve(union(a, b), sieve(a, b, true), false)],
};
