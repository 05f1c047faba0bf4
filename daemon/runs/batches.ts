import type { Fleet } from "../../apis/fleet.ts";
import { amountOf, type Rollout } from "../../apis/kinds/rollout.ts";
import type { Budget } from "../coordination/budgets.ts";

export interface Lineup {
  /** Sorted. */
  nodes: readonly string[];
  /** How many the TaskBook targets, which is what a share is of. */
  targets: number;
  rollout: Pick<Rollout, "order" | "batches"> | undefined;
  fleet: Fleet;
  budgets: readonly Budget[];
  /** These go first. The others could not start before they have given up their slots. */
  disrupted: ReadonlySet<string>;
  /** These go last, so that none of them is the canary. */
  paused: ReadonlySet<string>;
}

/** No batch spans two targets of `order`, or has more of a group than its budget allows. */
export function batchesFor(lineup: Lineup): string[][] {
  const { nodes, targets, rollout, fleet, budgets, disrupted, paused } = lineup;
  const sizes = (rollout?.batches ?? []).map((size) => Math.max(1, amountOf(size, targets)));
  const unplaced = new Set(nodes.filter((node) => !paused.has(node)));
  const stages = [
    nodes.filter((node) => disrupted.has(node)),
    ...(rollout?.order ?? []).map((target) => fleet.resolve(target)),
    nodes,
  ];

  const batches: string[][] = [];
  for (const stage of stages) {
    const waiting = new Set(stage.filter((node) => unplaced.delete(node)));
    while (waiting.size > 0) {
      const size = sizes[batches.length] ?? sizes.at(-1) ?? Infinity;
      const batch = fitting(waiting, size, budgets);
      for (const node of batch) waiting.delete(node);
      batches.push(batch);
    }
  }
  // If one is resumed in time, it gets no more company than the others had.
  const late = nodes.filter((node) => paused.has(node));
  const isBound = sizes.length > 0 || budgets.length > 0;
  if (isBound || batches.length !== 1) return [...batches, ...late.map((node) => [node])];
  return [[...batches.flat(), ...late]];
}

function fitting(waiting: Iterable<string>, size: number, budgets: readonly Budget[]): string[] {
  const room = new Map(budgets.map((budget) => [budget, budget.most]));
  const batch: string[] = [];
  for (const node of waiting) {
    const own = budgets.filter(({ members }) => members.has(node));
    if (own.some((budget) => room.get(budget) === 0)) continue;
    for (const budget of own) room.set(budget, (room.get(budget) ?? 0) - 1);
    if (batch.push(node) === size) break;
  }
  return batch;
}
