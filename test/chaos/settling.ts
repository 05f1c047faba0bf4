// After healing, waits for all to be as wanted. Only a cluster that stays wrong is at fault.
import { messageOf } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { State, Workload } from "./workloads/workload.ts";

/** Counted from the last change in how things stand, so that a slow machine is given its time. */
const STANDSTILL_MS = 150_000;
const LONGEST_MS = 600_000;
const POLL_MS = 500;

export async function settle(workloads: Workload[], signal: AbortSignal): Promise<State[]> {
  const startedAt = performance.now();
  const seen = new Set<string>();
  let movedAt = startedAt;
  let wasSettled = false;
  for (;;) {
    const states = (await Promise.all(workloads.map(statesOf))).flat();
    const isSettled = states.every(({ wanted, found }) => wanted === found);
    const now = performance.now();
    const picture = JSON.stringify(states);
    if (!seen.has(picture)) movedAt = now;
    seen.add(picture);

    // Twice in a row, since the states are not read at one instant.
    if (isSettled && wasSettled) return states;
    const isOverdue = now - movedAt > STANDSTILL_MS || now - startedAt > LONGEST_MS;
    if (isOverdue || signal.aborted) return states;
    wasSettled = isSettled;
    await pause(POLL_MS);
  }
}

async function statesOf(workload: Workload): Promise<State[]> {
  try {
    return (await workload.states?.()) ?? [];
  } catch (error) {
    return [{ subject: "the cluster", wanted: "an answer", found: messageOf(error) }];
  }
}
