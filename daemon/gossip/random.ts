/** Gives numbers from 0 up to, but not including, 1. */
export type Random = () => number;

export function randomBelow(limit: number, random: Random): number {
  return Math.floor(random() * limit);
}

/** Up to `count` different items, at a cost that does not grow with the list. */
export function sample<T>(items: readonly T[], count: number, random: Random): T[] {
  const indexes = new Set<number>();
  for (let last = Math.max(0, items.length - count); last < items.length; last++) {
    const index = randomBelow(last + 1, random);
    indexes.add(indexes.has(index) ? last : index);
  }
  return [...indexes].flatMap((index) => items[index] ?? []);
}
