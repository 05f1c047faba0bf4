import type { VNode } from "preact";
import type { Weights } from "../../../apis/traffic.ts";
import { compareNames } from "../../api/objects.ts";
import { None } from "../../parts/time.tsx";
import { formatNumber } from "../../parts/words.ts";

const SERIES_COLOURS = 5;

export function versionsAmong(...lists: string[][]): string[] {
  return [...new Set(lists.flat())].sort(compareNames);
}

/** The class that colours a version, by its place among those on the page. */
export function seriesOf(version: string, versions: string[]): string {
  return `series-${versions.indexOf(version) % SERIES_COLOURS}`;
}

export function TrafficSplit({
  weights = {},
  among,
}: {
  weights?: Weights;
  among?: string[];
}): VNode {
  const versions = versionsAmong(Object.keys(weights));
  const total = Object.values(weights).reduce((sum, weight) => sum + weight, 0);
  if (total === 0) return <None />;
  const shares = versions.map((version) => ({
    version,
    series: seriesOf(version, among ?? versions),
    percent: (100 * (weights[version] ?? 0)) / total,
  }));
  return (
    <div class="traffic">
      <div class="shares" aria-hidden>
        {shares.map(({ version, series, percent }) => (
          <span key={version} class={series} style={{ flexGrow: percent }} />
        ))}
      </div>
      <div class="keys">
        {shares.map(({ version, series, percent }) => (
          <span key={version}>
            <i class={series} /> {version} <b>{formatNumber(percent)}%</b>
          </span>
        ))}
      </div>
    </div>
  );
}
