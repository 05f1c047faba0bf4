// The lookups behind Ansible's `with_items` and the like. They read nothing but their terms.
import { product, zip } from "../filters/lists.ts";
import { toItems } from "../filters/maps.ts";
import { readInteger } from "../filters/numbers.ts";
import { random } from "../filters/random.ts";
import { formatPercent } from "../python/percent-format.ts";
import { repr, str } from "../python/print.ts";
import { getEntries } from "../runtime/access.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asDict, asItems, asText, mismatch } from "../runtime/expect.ts";
import { type Dict, isMapping, isTruthy, type Item, tuple, Undefined } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

function flattened(terms: Item, depth = 1): Item[] {
  return asItems(terms).flatMap((term) => {
    spend(1);
    return Array.isArray(term) && depth > 0 ? flattened(term, depth - 1) : [term];
  });
}

function listsIn(terms: Item): Item[] {
  if (!isTruthy(terms)) throw fault("the lookup is given no lists", "Give it at least one.");
  return asItems(terms).map((term) => (Array.isArray(term) || isMapping(term) ? term : [term]));
}

function nested(terms: Item): Item[] {
  const [first = [], ...others] = listsIn(terms);
  // Each list is joined to the rows so far, which takes one level off its items.
  return asItems(product(first, others)).map((row) => flattened(row, others.length > 0 ? 2 : 1));
}

function without(map: Item, [key = "", ...rest]: string[]): Dict {
  const copy = new Map(asDict(map));
  if (rest.length === 0) copy.delete(key);
  else copy.set(key, without(copy.get(key) ?? null, rest));
  return copy;
}

function subelements(owners: Item, path: Item, flags: Item = new Map()): Item[] {
  const isSkipped = (item: Item): boolean => (asDict(item).get("skipped") ?? false) !== false;
  if (isMapping(owners) && isSkipped(owners)) return [];
  const skipsMissing = /^(?:true|yes|on|y|t|1)$/i.test(
    str(asDict(flags).get("skip_missing") ?? ""),
  );
  const list = isMapping(owners) ? [...asDict(owners).values()] : asItems(owners);
  return list.flatMap((owner) => {
    const parts = isSkipped(owner) ? [] : getEntries(owner, asText(path));
    if (parts instanceof Undefined && skipsMissing) return [];
    if (!Array.isArray(parts)) throw mismatch("a list", parts);
    spend(parts.length);
    const rest = parts.length > 0 ? without(owner, asText(path).split(".")) : owner;
    return parts.map((part) => tuple([rest, part]));
  });
}

const SHORT_SEQUENCE = /^(?:(?<start>\w+)-)?(?<end>\w+)(?:\/(?<stride>\w+))?(?::(?<format>.+))?$/;

function badSequence(term: string): Error {
  const remedy = "Write it like 'start=1 end=9 stride=2 format=web%02d', or use range().";
  return fault(`${repr(term)} is no sequence`, remedy);
}

function settingsOf(term: string): Partial<Record<string, string>> {
  const settings = SHORT_SEQUENCE.exec(term)?.groups;
  if (settings) return settings;
  const words = term.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? [];
  const entries = words.map((word) => {
    const [, name, value = ""] = /^(start|end|count|stride|format)=(.*)$/.exec(word) ?? [];
    if (name === undefined) throw badSequence(term);
    return [name, value.replace(/^(["'])(.*)\1$/, "$2")] as const;
  });
  return Object.fromEntries(entries);
}

function sequence(term: string): Item[] {
  const { format = "%d", ...settings } = settingsOf(term);
  const [start = 1n, end, count, stride = 1n] = ["start", "end", "count", "stride"].map((name) => {
    const text = settings[name];
    const number = text === undefined ? undefined : readInteger(text, 0);
    if (text !== undefined && number === undefined) throw badSequence(term);
    return number;
  });
  if ((end === undefined) === (count === undefined)) throw badSequence(term);
  if (count === 0n || stride === 0n) return [];

  const span = (end ?? start + (count ?? 0n) * stride - 1n) - start;
  if (span * stride < 0n) throw badSequence(term);
  const length = Number(span / stride) + 1;
  spend(length * 10);
  return Array.from({ length }, (_, index) =>
    formatPercent(format, start + BigInt(index) * stride),
  );
}

export const LIST_LOOKUPS: Builtins = {
  list: ["*terms", (terms) => terms],
  items: ["*terms", (terms) => flattened(terms)],
  flattened: [
    "*terms",
    (terms) =>
      flattened(terms, Infinity).filter(
        (item) => !["None", "null", null].some((no) => no === item),
      ),
  ],
  indexed_items: [
    "*terms",
    (terms) => flattened(terms).map((item, index) => tuple([BigInt(index), item])),
  ],
  dict: ["*terms", (terms) => asItems(terms).flatMap((term) => toItems(term))],
  nested: ["*terms", nested],
  together: ["*terms", (terms) => zip(listsIn(terms), Math.max).map((row) => flattened(row))],
  subelements: ["list, key, flags?", subelements],
  sequence: ["*terms", (terms) => asItems(terms).map(asText).flatMap(sequence)],
  random_choice: ["*terms", (terms) => (isTruthy(terms) ? [random(terms)] : [])],
};
