import { isDeepStrictEqual } from "node:util";

type Plain = Record<string, unknown>;

/** As `isDeepStrictEqual`, and several times as fast for what states are made of. */
export function isSame(one: unknown, other: unknown): boolean {
  if (Object.is(one, other)) return true;
  if (typeof one !== "object" || typeof other !== "object" || !one || !other) return false;
  if (isPlain(one) && isPlain(other)) return haveSameFields(one, other);
  if (Buffer.isBuffer(one) && Buffer.isBuffer(other)) return one.equals(other);
  if (Array.isArray(one) && Array.isArray(other)) {
    return one.length === other.length && one.every((part, index) => isSame(part, other[index]));
  }
  return isDeepStrictEqual(one, other);
}

function isPlain(data: object): data is Plain {
  return Object.getPrototypeOf(data) === Object.prototype;
}

function haveSameFields(one: Plain, other: Plain): boolean {
  const names = Object.keys(one);
  if (names.length !== Object.keys(other).length) return false;
  for (const name of names) {
    if (!Object.hasOwn(other, name) || !isSame(one[name], other[name])) return false;
  }
  return true;
}
