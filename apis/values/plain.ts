import { isMap, Numeral, Verbatim, type Value, type ValueMap } from "./value.ts";

/** Ordinary JSON data. Fit for what tend itself produces, never for a user's values. */
export type Plain = null | boolean | string | number | Plain[] | { [key: string]: Plain };

/**
 * Converts ordinary JavaScript data. Whole numbers become integers, fields that are undefined are
 * left out, and parts that are Values already are kept.
 */
export function fromPlain(data: unknown): Value {
  if (data === null || data === undefined) return null;
  if (typeof data === "number") return Number.isSafeInteger(data) ? BigInt(data) : data;
  if (typeof data === "string" || typeof data === "boolean" || typeof data === "bigint") {
    return data;
  }
  if (isMap(data) || data instanceof Numeral || data instanceof Verbatim) return data;
  return Array.isArray(data) ? data.map(fromPlain) : mapFromPlain(data);
}

export function mapFromPlain(data: object): ValueMap {
  const map: ValueMap = new Map();
  for (const [key, part] of Object.entries(data)) {
    if (part !== undefined) map.set(key, fromPlain(part));
  }
  return map;
}

/** Converts to ordinary JavaScript data, which loses the order of keys and the text of numbers. */
export function toPlain(value: Value): Plain {
  if (typeof value === "bigint") return Number(value);
  if (value instanceof Numeral) return Number(value.value);
  if (value instanceof Verbatim) return value.text;
  if (Array.isArray(value)) return value.map(toPlain);
  if (!isMap(value)) return value;
  return Object.fromEntries([...value].map(([key, part]) => [key, toPlain(part)]));
}
