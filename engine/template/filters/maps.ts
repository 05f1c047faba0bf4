import { didYouMean } from "../../../apis/suggest.ts";
import { itemsOf } from "../methods/dict.ts";
import { contains, equals } from "../python/compare.ts";
import { repr } from "../python/print.ts";
import { getAttribute, getEntries, getItem } from "../runtime/access.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asDict, asItems, asKey, asText, mismatch, toDict } from "../runtime/expect.ts";
import { type Dict, isMapping, isTruthy, type Item, tuple, Undefined } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { unlistedOf, withUnlisted } from "../runtime/unlisted.ts";

type MergeLists = (old: Item[], added: Item[]) => Item[];

function without(items: Item[], unwanted: Item[]): Item[] {
  return items.filter((item) => !contains(unwanted, item));
}

const LIST_MERGES = new Map<string, MergeLists>([
  ["replace", (_, added) => added],
  ["keep", (old) => old],
  ["append", (old, added) => old.concat(added)],
  ["prepend", (old, added) => added.concat(old)],
  ["append_rp", (old, added) => without(old, added).concat(added)],
  ["prepend_rp", (old, added) => added.concat(without(old, added))],
]);

function merge(low: Item, high: Item, isRecursive: boolean, mergeLists: MergeLists): Dict {
  const [weak, strong] = [asDict(low), asDict(high)];
  // Ansible merges nothing with its equal, so lists in it are not doubled.
  const isSame = equals(weak, strong);
  const merged = withUnlisted(
    new Map(isSame ? strong : weak),
    unlistedOf(strong),
    unlistedOf(weak),
  );
  if (isSame) return merged;
  for (const [key, added] of strong) {
    const old = merged.get(key) ?? null;
    if (isRecursive && isMapping(old) && isMapping(added)) {
      merged.set(key, merge(old, added, isRecursive, mergeLists));
    } else if (Array.isArray(old) && Array.isArray(added)) {
      spend(old.length + added.length);
      merged.set(key, mergeLists(old, added));
    } else {
      merged.set(key, added);
    }
  }
  return merged;
}

function combine(terms: Item, recursive: Item = false, listMerge: Item = "replace"): Dict {
  const name = asText(listMerge);
  const mergeLists = LIST_MERGES.get(name);
  if (!mergeLists)
    throw fault(`unknown list_merge "${name}"`, didYouMean(name, LIST_MERGES.keys()));
  // From the strongest down, as Ansible does: with lists and mixed types the order shows.
  return asItems(terms)
    .flat()
    .filter((map) => map !== null)
    .reduceRight<Dict>((high, low) => merge(low, high, isTruthy(recursive), mergeLists), new Map());
}

export function toItems(map: Item, keyName: Item = "key", valueName: Item = "value"): Item {
  return Array.from(asDict(map), ([key, value]) =>
    new Map<string, Item>().set(asKey(keyName), key).set(asKey(valueName), value),
  );
}

function required(map: Item, key: Item): Item {
  const entry = asDict(map).get(asKey(key));
  if (entry !== undefined) return entry;
  throw fault(`an item has no key ${repr(key)}`, didYouMean(asKey(key), asDict(map).keys()));
}

function fromItems(items: Item, keyName: Item = "key", valueName: Item = "value"): Dict {
  return new Map(
    asItems(items).map((item) => [asKey(required(item, keyName)), required(item, valueName)]),
  );
}

function extract(key: Item, container: Item, more: Item = null): Item {
  const keys = more === null ? [key] : [key, more].flat();
  return keys.reduce<Item>((item, next) => getItem(item, next), container);
}

function subelements(list: Item, path: Item, skipMissing: Item = false): Item {
  const owners = isMapping(list) ? [...asDict(list).values()] : asItems(list);
  return owners.flatMap((owner) => {
    const parts = getEntries(owner, path);
    if (parts instanceof Undefined && isTruthy(skipMissing)) return [];
    if (!Array.isArray(parts)) throw mismatch("a list", parts);
    spend(parts.length);
    return parts.map((part) => tuple([owner, part]));
  });
}

function rekey(data: Item, key: Item, duplicates: Item = "error"): Dict {
  const policy = asText(duplicates);
  if (policy !== "error" && policy !== "overwrite") {
    throw fault(`unknown way to treat duplicates ${repr(policy)}`, "Use error or overwrite.");
  }
  const rekeyed: Dict = new Map();
  for (const item of isMapping(data) ? asDict(data).values() : asItems(data)) {
    const name = asKey(required(item, key));
    if (policy === "error" && rekeyed.has(name)) {
      throw fault(`two items have the key ${repr(name)}`, "Add duplicates='overwrite'.");
    }
    rekeyed.set(name, item);
  }
  return rekeyed;
}

export const MAP_FILTERS: Builtins = {
  combine: ["*maps, recursive?, list_merge?", combine],
  dict2items: ["mydict, key_name?, value_name?", toItems],
  items2dict: ["mylist, key_name?, value_name?", fromItems],
  items: ["value", (map) => (map instanceof Undefined ? [] : itemsOf(map))],
  extract: ["item, container, morekeys?", extract],
  subelements: ["obj, subelements, skip_missing?", subelements],
  rekey_on_member: ["data, key, duplicates?", rekey],
  dict: ["sequence", toDict],
  attr: ["obj, name", (target, name) => getAttribute(target, asText(name))],
};
