// How a Service's requests are split between its versions.
import { compareText } from "./fleet.ts";

/** By version. Each is above 0, and they are in one order, so equal splits have the same text. */
export type Weights = Readonly<Record<string, number>>;

/** A Service's recent requests, as `Services.CountRequests` gives them. */
export interface RequestCounts {
  since: string;
  intervalSeconds: number;
  versions: { version: string; requests: number[]; errors: number[] }[];
  silentNodes: string[];
}

export function weightsOf(entries: Iterable<[version: string, weight: number]>): Weights {
  const positive = [...entries].filter(([, weight]) => weight > 0);
  return Object.fromEntries(positive.sort(([a], [b]) => compareText(a, b)));
}

export function versionsIn(weights: Weights): string[] {
  return Object.keys(weights);
}

export function isSameSplit(one: Weights | undefined, other: Weights | undefined): boolean {
  return JSON.stringify(one) === JSON.stringify(other);
}

/** From 0 to 1. */
export function shareOf(weights: Weights, version: string): number {
  const total = Object.values(weights).reduce((sum, weight) => sum + weight, 0);
  return Object.hasOwn(weights, version) ? (weights[version] ?? 0) / total : 0;
}

/** Gives a version so many percent. The others split the rest as they did, in whole percents. */
export function withShare(weights: Weights, version: string, percent: number): Weights {
  const others = weightsOf(Object.entries(weights).filter(([it]) => it !== version));
  if (versionsIn(others).length === 0) return { [version]: 100 };

  const rest = 100 - percent;
  const exact = versionsIn(others)
    .map((it) => ({ version: it, percent: shareOf(others, it) * rest }))
    .sort((a, b) => (b.percent % 1) - (a.percent % 1));
  const leftOver = rest - exact.reduce((sum, it) => sum + Math.floor(it.percent), 0);
  const rounded = exact.map((it, index): [string, number] => [
    it.version,
    Math.floor(it.percent) + (index < leftOver ? 1 : 0),
  ]);
  return weightsOf([...rounded, [version, percent]]);
}

/** Such as `1.0 (90%), 2.0 (10%)`. */
export function describeSplit(weights: Weights): string {
  const versions = versionsIn(weights);
  if (versions.length <= 1) return versions[0] ?? "no version";
  const percentOf = (it: string): number => Math.round(shareOf(weights, it) * 1000) / 10;
  return versions.map((it) => `${it} (${percentOf(it)}%)`).join(", ");
}
