// `a.b`, `a[b]` and `a[b:c]`. Only entries, items and listed methods can be reached.
import { type Location, Problem } from "../../../apis/problem.ts";
import { didYouMean, nearest } from "../../../apis/suggest.ts";
import { methodOf } from "../methods/index.ts";
import { markedLike } from "../python/markup.ts";
import { repr } from "../python/print.ts";
import { charactersOf } from "../python/text.ts";
import { readDigits, spendOnItems } from "./budget.ts";
import { asCount, keyIn, mismatch, numberIn } from "./expect.ts";
import {
  bare,
  describe,
  Instance,
  isMapping,
  type Item,
  readFrom,
  Tuple,
  tuple,
  Undefined,
} from "./item.ts";
import { fault } from "./problems.ts";

/** Where an access was written, and how its target was spelled there. */
export interface Site {
  at?: Location;
  spell?: () => string | undefined;
}

export function undefinedName(name: string, known: () => string[], at?: Location): Undefined {
  return new Undefined(() => {
    const guess = nearest(name, known());
    const remedy =
      guess === undefined
        ? `Define it, or give it a fallback: ${name} | default(...).`
        : `Did you mean "${guess}"?`;
    return new Problem({ code: "Undefined", message: `"${name}" is undefined`, remedy, at });
  });
}

export function undefinedBecause(message: string, at?: Location): Undefined {
  const remedy = "Test for it first, or give it a fallback with | default(...).";
  return new Undefined(() => new Problem({ code: "Undefined", message, remedy, at }));
}

function missing(target: Item, key: Item, { at, spell }: Site): Undefined {
  return new Undefined(() => {
    const name = keyIn(key) ?? repr(key);
    const noun = typeof bare(key) === "string" ? `attribute "${name}"` : `item ${name}`;
    const spelling = spell?.();
    const subject = spelling === undefined ? describe(target) : `"${spelling}"`;
    const remedy = isMapping(target)
      ? didYouMean(name, target.keys())
      : `It is ${describe(target)}. Check that, or give a fallback with | default(...).`;
    return new Problem({ code: "Undefined", message: `${subject} has no ${noun}`, remedy, at });
  });
}

function entryOf(target: Item, key: Item): Item | undefined {
  const value = bare(target);
  if (value instanceof Tuple && typeof key === "string")
    return value[value.fields?.indexOf(key) ?? -1];
  if (Array.isArray(value) || typeof value === "string") {
    const index = numberIn(key);
    if (typeof index !== "bigint") return undefined;
    return (Array.isArray(value) ? value : charactersOf(value)).at(Number(index));
  }
  const name = keyIn(key);
  if (name === undefined) return undefined;
  if (isMapping(value)) return readFrom(value, name);
  return value instanceof Instance ? value.attribute?.(name) : undefined;
}

/** `target[key]`, and `target.key` where it is not called: an entry comes before a method. */
export function getItem(target: Item, key: Item, site: Site = {}): Item {
  if (target instanceof Undefined) return target;
  const entry = entryOf(target, key);
  if (entry !== undefined) return markedLike(target, entry);
  const name = bare(key);
  return (
    (typeof name === "string" ? methodOf(target, name) : undefined) ?? missing(target, key, site)
  );
}

/** What Python calls an attribute, which the entry of a map is not. */
export function getAttribute(target: Item, name: string): Item {
  if (target instanceof Undefined) return target;
  if (!isMapping(target)) return getItem(target, name);
  return methodOf(target, name) ?? undefinedBecause(`a map has no method "${name}"`);
}

/** Follows a path such as `"a.b.0"`, as the `attribute` of a filter does. */
export function getPath(target: Item, path: Item): Item {
  const text = bare(path);
  if (text === null) return target;
  if (typeof text !== "string") return getItem(target, path);
  spendOnItems(text.length);
  const keys = text.split(".").map((key) => (/^\d+$/.test(key) ? readDigits(key) : key));
  return keys.reduce<Item>((item, key) => getItem(item, key), target);
}

export function getSlice(target: Item, [start = null, stop = null, step = null]: Item[]): Item {
  if (target instanceof Undefined) return target;
  const value = bare(target);
  const items = typeof value === "string" ? charactersOf(value) : value;
  if (!Array.isArray(items) && typeof items !== "string") throw mismatch("a list or text", target);

  const stride = step === null ? 1 : asCount(step);
  if (stride === 0) throw fault("a slice's step is zero", "Use a step such as 1 or -1.");
  const [low, high] = stride > 0 ? [0, items.length] : [-1, items.length - 1];
  const clamp = (bound: Item, fallback: number): number => {
    if (bound === null) return fallback;
    const index = asCount(bound);
    return Math.max(low, Math.min(high, index < 0 ? index + items.length : index));
  };
  const from = clamp(start, stride > 0 ? low : high);
  const to = clamp(stop, stride > 0 ? high : low);
  if (typeof items === "string" && stride === 1) return markedLike(target, items.slice(from, to));

  const length = Math.max(0, Math.ceil((to - from) / stride));
  spendOnItems(length);
  const picked = Array.from({ length }, (_, index) => items[from + index * stride] ?? null);
  if (typeof value === "string") return markedLike(target, picked.map(keyIn).join(""));
  return value instanceof Tuple ? tuple(picked) : picked;
}
