// `a.b`, `a[b]` and `a[b:c]`. Only entries, items and listed methods can be reached.
import { type Location, Problem } from "../../../apis/problem.ts";
import { didYouMean, nearest } from "../../../apis/suggest.ts";
import { methodOf } from "../methods/index.ts";
import { markedLike } from "../python/markup.ts";
import { repr } from "../python/print.ts";
import { charactersOf } from "../python/text.ts";
import { remedyForAnsibleName } from "./ansible-names.ts";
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
    const remedy = remedyForAnsibleName(name) ?? remedyForVariable(name, known());
    return new Problem({ code: "Undefined", message: `"${name}" is undefined`, remedy, at });
  });
}

function remedyForVariable(name: string, known: string[]): string {
  const guess = nearest(name, known);
  const advice =
    guess === undefined
      ? `Define it, or give it a fallback: ${name} | default(...).`
      : `Did you mean "${guess}"?`;
  return `${advice} "tend explain ${name} --node NODE" shows Variables that do not reach the node.`;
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
    const message = `${subject} has no ${noun}`;
    if (target instanceof Map && target.get("skipped") === true) {
      return new Problem({
        code: "Undefined",
        message: `${message}, because its step was skipped`,
        remedy: `Test \`${spelling ?? "RESULT"} is not skipped\` first, or give a fallback with | default(...).`,
        at,
      });
    }
    const remedy = isMapping(target)
      ? (remedyForAnsibleName(`${spelling ?? ""}.${name}`) ?? didYouMean(name, target.keys()))
      : `It is ${describe(target)}. Check that, or give a fallback with | default(...).`;
    return new Problem({ code: "Undefined", message, remedy, at });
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
  if (path === null) return target;
  return keysOf(path).reduce<Item>((item, key) => getItem(item, key), target);
}

/** Follows a path, or a list of keys, through entries alone: `keys` is never the method. */
export function getEntries(target: Item, path: Item): Item {
  return (Array.isArray(path) ? path : keysOf(path)).reduce<Item>((item, key) => {
    const entry = item instanceof Undefined ? item : entryOf(item, key);
    return entry === undefined ? missing(item, key, {}) : entry;
  }, target);
}

function keysOf(path: Item): Item[] {
  const text = bare(path);
  if (typeof text !== "string") return [path];
  spendOnItems(text.length);
  return text.split(".").map((key) => (/^\d+$/.test(key) ? readDigits(key) : key));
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
