import { repr } from "../python/print.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asDict, asItems, asKey, keyIn, toDict } from "../runtime/expect.ts";
import { beforeChange } from "../runtime/isolation.ts";
import { type Dict, isMapping, type Item, readFrom, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

function changeable(self: Item): Dict {
  if (!(self instanceof Map)) throw fault("this map is read-only", "Change a .copy() of it.");
  beforeChange();
  return self;
}

function get(self: Item, key: Item, fallback: Item = null): Item {
  const name = keyIn(key);
  const entry = name !== undefined && isMapping(self) ? readFrom(self, name) : undefined;
  return entry === undefined ? fallback : entry;
}

function update(self: Item, other: Item = [], entries: Item = new Map()): null {
  const dict = changeable(self);
  for (const [key, item] of [...toDict(other), ...asDict(entries)]) dict.set(key, item);
  return null;
}

function pop(self: Item, key: Item, fallback?: Item): Item {
  const dict = changeable(self);
  if (fallback === undefined && !dict.has(asKey(key))) {
    throw fault(`the map has no key ${repr(key)}`, "Give pop a default as its second argument.");
  }
  const entry = get(dict, key, fallback);
  dict.delete(asKey(key));
  return entry;
}

function setDefault(self: Item, key: Item, fallback?: Item): Item {
  const entry = get(self, key, fallback);
  changeable(self).set(asKey(key), entry);
  return entry;
}

function popLast(self: Item): Item {
  const key = asItems(self).at(-1);
  if (key === undefined) throw fault("the map is empty", "Check its length.");
  return tuple([key, pop(self, key)]);
}

function clear(self: Item): null {
  changeable(self).clear();
  return null;
}

function fromKeys(_: Item, keys: Item, value: Item = null): Dict {
  return new Map(asItems(keys).map((key) => [asKey(key), value]));
}

export function itemsOf(map: Item): Item[] {
  return Array.from(asDict(map), (entry) => tuple(entry));
}

export const DICT_METHODS: Builtins = {
  get: ["self, key, default?", get],
  items: ["self", itemsOf],
  keys: ["self", (self) => [...asItems(self)]],
  values: ["self", (self) => [...asDict(self).values()]],
  copy: ["self", toDict],
  update: ["self, other?, **entries", update],
  pop: ["self, key, default?", pop],
  popitem: ["self", popLast],
  clear: ["self", clear],
  fromkeys: ["self, keys, value?", fromKeys],
  setdefault: ["self, key, default?", setDefault],
  __setitem__: ["self, key, value", (self, key, value) => update(self, [[key, value]])],
};
