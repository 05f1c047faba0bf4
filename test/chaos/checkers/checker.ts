import type { Entry } from "../history.ts";

export interface Verdict {
  /** How many things it checked, and what they are. */
  observations: number;
  of: string;
  violations: string[];
}

export type Checker = (history: Entry[]) => Verdict;

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string) {
  const groups = new Map<string, Item[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    group.push(item);
    groups.set(keyOf(item), group);
  }
  return groups;
}

export function timeOf(at: number) {
  return new Date(at).toISOString();
}
