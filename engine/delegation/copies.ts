// Copies what templates read, for another node to render them with. A copy is data, never a template.
import { Problem, type ProblemData } from "../../apis/problem.ts";
import { decodeValue, encodeValue } from "../../apis/values/codec.ts";
import type { Value, ValueMap } from "../../apis/values/value.ts";
import { LazyMap, OMIT, type Data } from "../template/contract.ts";
import { unlistedOf, withUnlisted, type Read } from "../template/runtime/unlisted.ts";

type Entries = [key: string, copy: Copy][];

export type Copy =
  | { is: "value"; text: string }
  | { is: "omit" | "undefined" }
  /** Reading it threw this, which `default` may have been there for. */
  | { is: "problem"; problem: ProblemData }
  /** A list or a map with something lazy in it. */
  | { is: "list"; items: Copy[] }
  | { is: "map"; entries: Entries; unlisted?: Entries }
  /** Only what was read of it. */
  | { is: "lazy"; keys?: string[]; entries: Entries };

/** Reads as `read` does, and adds a copy of each answer to `entries`. */
export function recording(read: Read, entries: Entries): Read {
  const known = new Map<string, Data | undefined>();
  const failed = new Set<string>();
  return (key) => {
    if (known.has(key)) return known.get(key);
    try {
      const [data, copy] = watched(read(key));
      known.set(key, data);
      entries.push([key, copy]);
      return data;
    } catch (error) {
      if (error instanceof Problem && !failed.has(key)) {
        failed.add(key);
        entries.push([key, { is: "problem", problem: error.toData() }]);
      }
      throw error;
    }
  };
}

/** The inverse of `recording`. `onMiss` throws for what has not been copied. */
export function replaying(entries: Entries, onMiss: (key: string) => never): Read {
  const copies = new Map(entries);
  const known = new Map<string, Data | undefined>();
  return (key) => {
    if (!known.has(key)) known.set(key, dataOf(copies.get(key) ?? onMiss(key), onMiss));
    return known.get(key);
  };
}

/** Of a lazy map in it, nothing is copied. */
export function copyOf(data: Data): Copy {
  return watched(data)[1];
}

export function dataOf(copy: Copy, onMiss: (key: string) => never): Data | undefined {
  switch (copy.is) {
    case "value":
      return decodeValue(copy.text);
    case "omit":
      return OMIT;
    case "undefined":
      return undefined;
    case "problem":
      throw new Problem(copy.problem);
    case "list":
      return copy.items.map((item) => dataOf(item, onMiss) as Value);
    case "map": {
      const map = new Map(copy.entries.map(([key, it]) => [key, dataOf(it, onMiss) as Value]));
      return withUnlisted(map, copy.unlisted && replaying(copy.unlisted, onMiss));
    }
    case "lazy":
      return new LazyMap(() => copy.keys ?? onMiss("keys"), replaying(copy.entries, onMiss));
  }
}

/** A stand-in for the data, and a copy that grows as the stand-in is read. */
function watched(data: Data | undefined): [Data | undefined, Copy] {
  if (data === undefined) return [data, { is: "undefined" }];
  if (data === OMIT) return [data, { is: "omit" }];
  if (data instanceof LazyMap) {
    const copy: Copy = { is: "lazy", entries: [] };
    const keys = (): string[] => (copy.keys ??= [...data.keys()]);
    return [new LazyMap(keys, recording(data.get, copy.entries)), copy];
  }
  if (Array.isArray(data) && !isWhole(data)) {
    const items = data.map(watched);
    return [items.map(([it]) => it as Value), { is: "list", items: items.map(([, it]) => it) }];
  }
  if (data instanceof Map && !isWhole(data)) return watchedMap(data);
  return [data, { is: "value", text: encodeValue(data) }];
}

function watchedMap(data: ValueMap): [ValueMap, Copy] {
  const map: ValueMap = new Map();
  const entries: Entries = [];
  for (const [key, part] of data) {
    const [standIn, copy] = watched(part);
    map.set(key, standIn as Value);
    entries.push([key, copy]);
  }
  const read = unlistedOf(data);
  if (!read) return [map, { is: "map", entries }];
  const unlisted: Entries = [];
  return [withUnlisted(map, recording(read, unlisted)), { is: "map", entries, unlisted }];
}

/** Whether nothing in it is still to be worked out. */
function isWhole(data: Data): boolean {
  if (Array.isArray(data)) return data.every(isWhole);
  if (data instanceof Map) return !unlistedOf(data) && [...data.values()].every(isWhole);
  return !(data instanceof LazyMap) && data !== OMIT;
}
