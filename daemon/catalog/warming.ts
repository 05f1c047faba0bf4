import { setImmediate } from "node:timers/promises";
import { pause } from "../../apis/waiting.ts";
import type { State } from "../state/state.ts";
import { cardOf, linesOfStatus } from "./cards.ts";
import { webOf } from "./graph.ts";

/** So few are read at the first search in less time than it takes to notice. */
const WORTH_WARMING = 500;
const GATHER_MS = 200;
const SLICE_MS = 5;
const IDLE_MS = 3_600_000;

/** Makes the cards of what has changed, a few at a time, so that no search has to make thousands. */
export async function keepCardsWarm(state: State, signal: AbortSignal): Promise<void> {
  const { objects, statuses, changed } = state.cache;
  const cold = new Set<string>();
  const note = (id: string): unknown => (objects.row(id) ? cold.add(id) : cold.delete(id));
  for (const table of [objects, statuses]) table.subscribe(note);
  while (!signal.aborted) {
    if (!(await changed.until(() => cold.size >= WORTH_WARMING, IDLE_MS, signal))) continue;
    await pause(GATHER_MS, signal);
    let sliceEndsAt = performance.now() + SLICE_MS;
    for (const id of [...cold]) {
      const [record, status] = [objects.get(id), statuses.get(id)];
      cold.delete(id);
      if (record) cardOf(record);
      if (status) linesOfStatus(status);
      if (performance.now() < sliceEndsAt) continue;
      await setImmediate();
      sliceEndsAt = performance.now() + SLICE_MS;
    }
    webOf(state);
  }
}
