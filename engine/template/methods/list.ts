import { equals, sortBy } from "../python/compare.ts";
import { repr } from "../python/print.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asCount, asItems, mismatch } from "../runtime/expect.ts";
import { beforeChange } from "../runtime/isolation.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

/** Changes a list in place and yields none, as Python's methods do. */
function change(self: Item, edit: (list: Item[]) => unknown): null {
  if (!Array.isArray(self)) throw mismatch("a list", self);
  beforeChange();
  edit(self);
  return null;
}

function splice(self: Item, start: number, count: number, added: readonly Item[]): null {
  return change(self, (list) => {
    const items = [...added];
    const tail = list.splice(start).slice(count);
    spend(items.length + tail.length / 8);
    for (const item of items.concat(tail)) list.push(item);
  });
}

function indexOf(self: Item, wanted: Item, start: Item = 0n, stop?: Item): number {
  const items = asItems(self);
  const skipped = items.slice(0, asCount(start)).length;
  const part = items.slice(skipped, stop === undefined ? undefined : asCount(stop));
  const index = part.findIndex((item) => equals(item, wanted));
  if (index < 0) throw fault(`${repr(wanted)} is not in the list`, 'Test for it with "in" first.');
  return skipped + index;
}

function replaceAt(self: Item, index: Item, replacement: Item[]): Item {
  const old = Array.isArray(self) ? self.at(asCount(index)) : undefined;
  if (old === undefined) throw fault(`the list has no item ${repr(index)}`, "Check its length.");
  splice(self, asCount(index), 1, replacement);
  return old;
}

function setItem(self: Item, index: Item, item: Item): null {
  replaceAt(self, index, [item]);
  return null;
}

function sort(self: Item, reverse: Item = false): null {
  return splice(
    self,
    0,
    Infinity,
    sortBy(asItems(self), (item) => item, isTruthy(reverse)),
  );
}

export const SEQUENCE_METHODS: Builtins = {
  index: [
    "self, value, start?, stop?",
    (self, value, ...bounds) => BigInt(indexOf(self, value, ...bounds)),
  ],
  count: [
    "self, value",
    (self, value) => BigInt(asItems(self).filter((item) => equals(item, value)).length),
  ],
};

export const LIST_METHODS: Builtins = {
  append: ["self, item", (self, item) => change(self, (list) => list.push(item))],
  extend: ["self, items", (self, items) => splice(self, Infinity, 0, asItems(items))],
  insert: ["self, index, item", (self, index, item) => splice(self, asCount(index), 0, [item])],
  remove: ["self, value", (self, value) => splice(self, indexOf(self, value), 1, [])],
  pop: ["self, index?", (self, index = -1n) => replaceAt(self, index, [])],
  reverse: ["self", (self) => splice(self, 0, Infinity, asItems(self).toReversed())],
  sort: ["self, reverse?", sort],
  clear: ["self", (self) => splice(self, 0, Infinity, [])],
  copy: ["self", (self) => [...asItems(self)]],
  __setitem__: ["self, index, item", setItem],
};
