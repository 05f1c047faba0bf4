// A lazy map may have entries by name only, such as `facts.packages`. A plain copy of it holds the
// listed ones, and remembers here how to ask for the others.
import type { Data } from "../contract.ts";

export type Read = (key: string) => Data | undefined;

const readers = new WeakMap<object, Read>();

export function unlistedOf(map: object): Read | undefined {
  return readers.get(map);
}

/** Of several readers, the first that has an entry gives it. */
export function withUnlisted<Copy extends object>(
  copy: Copy,
  first: Read | undefined,
  second?: Read,
): Copy {
  const read = first && second && first !== second ? either(first, second) : (first ?? second);
  if (read) readers.set(copy, read);
  return copy;
}

function either(first: Read, second: Read): Read {
  return (key) => {
    const entry = first(key);
    return entry === undefined ? second(key) : entry;
  };
}
