import type { VNode } from "preact";
import { formatNumber } from "./words.ts";

/** How many of some things are well, and how many have failed. */
export function Meter({
  good = 0,
  bad = 0,
  of = 0,
}: Partial<Record<"good" | "bad" | "of", number>>): VNode {
  const widthOf = (count: number): string => `${of === 0 ? 0 : (100 * count) / of}%`;
  return (
    <span class="meter">
      <span class="track" aria-hidden>
        <span class="good" style={{ width: widthOf(good) }} />
        <span class="bad" style={{ width: widthOf(bad) }} />
      </span>
      {formatNumber(good)} of {formatNumber(of)}
      {bad > 0 && <span class="failures">{formatNumber(bad)} failed</span>}
    </span>
  );
}
