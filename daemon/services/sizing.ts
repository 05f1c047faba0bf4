import type { Scale, Scaling } from "../../apis/kinds/serving.ts";
import { shareOf, versionsIn, type Weights } from "../../apis/traffic.ts";

/** Spares 10 × 0.7 from being rounded up to 8. */
const ROUNDING_ERROR = 1e-9;

/** How many instances each version is to have. */
export type Sizes = Map<string, number>;

/** How many instances all of the traffic takes, and how many its versions may have together. */
export interface Total {
  size: number;
  ceiling: number;
}

export function sizeOf({ scaling }: { scaling?: Scaling }, { min, max }: Scale): number {
  return Math.min(Math.max(scaling?.size ?? min, min), max);
}

/**
 * Each version gets its share of the instances that serve all of the traffic, rounded up. Those of
 * earlier splits' rounding do not count, or every deploy would add one.
 */
export function sizesFor(weights: Weights, { size: all, ceiling }: Total): Sizes {
  const exactOf = (version: string): number => shareOf(weights, version) * all;
  const sizes: Sizes = new Map(
    versionsIn(weights).map((it) => [it, Math.max(1, Math.ceil(exactOf(it) - ROUNDING_ERROR))]),
  );
  for (let total = [...sizes.values()].reduce((a, b) => a + b, 0); total > ceiling; total--) {
    const [roomiest] = [...sizes]
      .filter(([, size]) => size > 1)
      .sort(([a, sizeOfA], [b, sizeOfB]) => sizeOfB - exactOf(b) - (sizeOfA - exactOf(a)));
    if (roomiest) sizes.set(roomiest[0], roomiest[1] - 1);
  }
  return sizes;
}

/** Enough for any of these splits, so that traffic can move between them at once. */
export function sizesForAny(splits: Weights[], total: Total): Sizes {
  const sizes: Sizes = new Map();
  for (const [version, size] of splits.flatMap((split) => [...sizesFor(split, total)])) {
    sizes.set(version, Math.max(size, sizes.get(version) ?? 0));
  }
  return sizes;
}
