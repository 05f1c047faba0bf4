import type { Location } from "../problem.ts";
import { isMap, type Value, type ValueMap, type ValuePath } from "./value.ts";

/**
 * Where a value and its parts were written: `[line, column, ...parts]`, in the value's own order.
 * A list has one part for each item; a map has two for each entry, the key's and the value's.
 */
export type Positions = [line: number, column: number, ...parts: Positions[]];

/** Kept beside a spec, so that a problem found on a distant node still points at its line. */
export interface Source {
  file: string;
  positions: Positions;
}

/** A value that knows where it was written. A value made by a program has no source. */
export class Sourced<V extends Value = Value> {
  readonly value: V;
  readonly source: Source | undefined;
  /** Where its key stands, if it is an entry of a map. */
  readonly keyAt: Location | undefined;

  constructor(value: V, source?: Source, keyAt?: Location) {
    this.value = value;
    this.source = source;
    this.keyAt = keyAt;
  }

  get at(): Location | undefined {
    return locationOf(this.source);
  }

  /** The items of a list; none for any other value. */
  items(): Sourced[] {
    const list: Value = this.value;
    if (!Array.isArray(list)) return [];
    return list.map((item, index) => new Sourced(item, this.part(index)));
  }

  /** The entries of a map; none for any other value. */
  entries(): [string, Sourced][] {
    const map: Value = this.value;
    if (!isMap(map)) return [];
    const entries: [string, Sourced][] = [];
    map.forEach((value, key) => entries.push([key, this.entry(value, entries.length)]));
    return entries;
  }

  get(key: string | number): Sourced | undefined {
    const parent: Value = this.value;
    if (typeof key === "number") {
      const item = Array.isArray(parent) ? parent[key] : undefined;
      return item === undefined ? undefined : new Sourced(item, this.part(key));
    }
    if (!isMap(parent)) return undefined;
    const value = parent.get(key);
    return value === undefined ? undefined : this.entry(value, indexOfKey(parent, key));
  }

  /** The part that a path leads to or, where the path leads nowhere, the last part on the way. */
  closest(path: ValuePath): Sourced {
    const key = path[0];
    const part = key === undefined ? undefined : this.get(key);
    return part ? part.closest(path.slice(1)) : this;
  }

  private entry(value: Value, index: number): Sourced {
    return new Sourced(value, this.part(2 * index + 1), locationOf(this.part(2 * index)));
  }

  /** Parts without positions of their own, such as those of an alias, take their parent's. */
  private part(index: number): Source | undefined {
    if (!this.source) return undefined;
    const { file, positions } = this.source;
    const own = positions[2 + index];
    return { file, positions: Array.isArray(own) ? own : [positions[0], positions[1]] };
  }
}

function locationOf(source: Source | undefined): Location | undefined {
  return source && { file: source.file, line: source.positions[0], column: source.positions[1] };
}

/** The source of a new map whose first entries' values are these parts of another. */
export function sourceAround(...parts: (Sourced | undefined)[]): Source | undefined {
  const sources = parts.map((part) => part?.source);
  const file = sources.find((source) => source !== undefined)?.file;
  const entries = sources.flatMap((source): Positions[] => [[1, 1], source?.positions ?? [1, 1]]);
  return file === undefined ? undefined : { file, positions: [1, 1, ...entries] };
}

/** Looking up each key of a large map in turn would otherwise take quadratic time. */
const KEY_INDEXES = new WeakMap<ValueMap, Map<string, number>>();
const SMALL_MAP = 16;

function indexOfKey(map: ValueMap, key: string): number {
  if (map.size <= SMALL_MAP) return [...map.keys()].indexOf(key);
  let indexes = KEY_INDEXES.get(map);
  if (indexes?.size !== map.size || !indexes.has(key)) {
    indexes = new Map([...map.keys()].map((known, index) => [known, index]));
    KEY_INDEXES.set(map, indexes);
  }
  return indexes.get(key) ?? -1;
}
