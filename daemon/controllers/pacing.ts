import { restMsOf } from "../state/crowding.ts";
import type { State } from "../state/state.ts";
import { groupOf } from "../state/table.ts";

/**
 * For a controller that looks at all nodes, and is woken by each. A key is queued at once, and then
 * no more often than the size of the cluster allows, which keeps the work of a run linear.
 */
export function paced(state: State, enqueue: (key: string) => void): (key: string) => void {
  /** For each key that rests, whether it has been woken meanwhile. */
  const resting = new Map<string, boolean>();
  const wake = (key: string): void => {
    if (resting.has(key)) return void resting.set(key, true);
    enqueue(key);
    const restMs = restMsOf(state.cache);
    if (restMs === 0) return;
    resting.set(key, false);
    setTimeout(endRest, restMs, key).unref();
  };
  const endRest = (key: string): void => {
    const wasWoken = resting.get(key);
    resting.delete(key);
    if (wasWoken) wake(key);
  };
  return wake;
}

/** Queues a job as its nodes claim it and report. Returns the undoing. */
export function onResults(state: State, enqueue: (job: string) => void): () => void {
  const wake = paced(state, enqueue);
  return state.cache.results.subscribe((id) => wake(groupOf(id)));
}
