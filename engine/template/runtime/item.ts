// The values that exist while a template runs: those of the context, and a few more.
import { hasCode, type Problem } from "../../../apis/problem.ts";
import { Numeral, Verbatim } from "../../../apis/values/value.ts";
import { LazyMap, OMIT } from "../contract.ts";
import type { Arithmetic } from "../syntax/tree.ts";
import { spend } from "./budget.ts";
import { unlistedOf } from "./unlisted.ts";

export type Item = Bare | Numeral | Verbatim | Undefined;

/** An item as operators see it. The only symbol is OMIT. */
export type Bare =
  null | boolean | string | bigint | number | Item[] | Dict | LazyMap | symbol | Instance;

export type Dict = Map<string, Item>;
export type Keywords = ReadonlyMap<string, Item>;
export const NO_KEYWORDS: Keywords = new Map();

/** A list that prints in round brackets and cannot be changed. */
export class Tuple extends Array<Item> {
  static override get [Symbol.species](): ArrayConstructor {
    return Array;
  }

  /** The names that its items also go by. */
  declare fields?: readonly string[];

  static named(entries: Record<string, Item>): Tuple {
    return Object.assign(tuple(Object.values(entries)), { fields: Object.keys(entries) });
  }
}

const STEPS_A_TUPLE = 8;

export function tuple(items: Iterable<Item>): Tuple {
  spend(STEPS_A_TUPLE);
  const result = new Tuple();
  for (const item of items) result.push(item);
  return result;
}

/** Text that is safe as HTML, as `escape`, `safe` and `tojson` yield it. */
export class Markup extends Verbatim {}

/** What a missing name or key yields. It can be passed on and tested; any other use fails. */
export class Undefined {
  /** Absent for `a if b` without `else`, which Jinja lets stand for empty text. */
  readonly explain: (() => Problem) | undefined;

  constructor(explain?: () => Problem) {
    this.explain = explain;
  }
}

/** Something that is not data, such as `loop` or a macro. It shows only what it chooses to. */
export abstract class Instance {
  abstract readonly typeName: string;
  attribute?(name: string): Item | undefined;
  call?(positional: Item[], keywords: Keywords): Item;
  /** Python's `str`. Only an instance that has it can leave a template, as this text. */
  print?(): string;
  /** Python's `repr`. */
  represent?(): string;
  isTruthy?(): boolean;
  /** These two yield undefined for an operand that they do not take. */
  compare?(other: Item): number | undefined;
  operate?(operator: Arithmetic, other: Item): Item | undefined;
}

export class Callable extends Instance {
  readonly typeName = "function";
  override readonly call: (positional: Item[], keywords: Keywords) => Item;

  constructor(call: (positional: Item[], keywords: Keywords) => Item) {
    super();
    this.call = call;
  }
}

/** `namespace()`, and what `import` yields. */
export class Namespace extends Instance {
  readonly typeName = "namespace";
  readonly attributes: Dict;

  constructor(attributes: Dict) {
    super();
    this.attributes = attributes;
  }

  override attribute(name: string): Item | undefined {
    return this.attributes.get(name);
  }
}

/** Whatever looks at an item goes through here, which is what makes undefined names strict. */
export function bare(item: Item): Bare {
  if (typeof item !== "object") return item;
  if (item instanceof Numeral) return item.value;
  if (item instanceof Verbatim) return item.text;
  if (!(item instanceof Undefined)) return item;
  if (item.explain) throw item.explain();
  return "";
}

export function isMapping(item: Item): item is Dict | LazyMap {
  return item instanceof Map || item instanceof LazyMap;
}

/** Reads from the context, where a variable built from an undefined name is itself undefined. */
export function readFrom(
  source: { get(key: string): Item | undefined },
  key: string,
): Item | undefined {
  try {
    const entry = source.get(key);
    return entry === undefined ? unlistedOf(source)?.(key) : entry;
  } catch (error) {
    if (hasCode(error, "Undefined")) return new Undefined(() => error);
    throw error;
  }
}

export function isTruthy(item: Item): boolean {
  const value = bare(item);
  if (typeof value === "number") return value !== 0;
  if (Array.isArray(value)) return value.length > 0;
  if (isMapping(value)) return value.keys()[Symbol.iterator]().next().done !== true;
  return value instanceof Instance ? (value.isTruthy?.() ?? true) : Boolean(value);
}

/** Names an item's type for a message. */
export function describe(item: Item): string {
  const value = bare(item);
  if (value === null) return "none";
  if (value === OMIT) return "omit";
  if (value instanceof Instance) return `a ${value.typeName}`;
  if (Array.isArray(value)) return value instanceof Tuple ? "a tuple" : "a list";
  if (typeof value === "object") return "a map";
  if (typeof value === "string") return "text";
  if (typeof value === "boolean") return "a boolean";
  return typeof value === "bigint" ? "an integer" : "a float";
}
