import { once } from "node:events";
import { onTestFinished } from "vitest";
import { type Campaign, campaign, type Term } from "../../../daemon/store/election.ts";
import type { Store } from "../../../daemon/store/store.ts";
import { put, recordingLog } from "./fixtures.ts";

/** Campaigns until stopped, or until the current test ends. */
export function candidate(store: Store, name: string, changes: Partial<Campaign> = {}) {
  const controller = new AbortController();
  const terms: Term[] = [];
  const done = campaign({
    store,
    name,
    key: "leader",
    ttlSeconds: 600,
    signal: controller.signal,
    log: recordingLog(),
    async lead(term) {
      terms.push(term);
      if (!term.signal.aborted) await once(term.signal, "abort");
    },
    ...changes,
  });
  const stop = () => {
    controller.abort();
    return done;
  };
  onTestFinished(stop);
  return { terms, stop, isLeading: () => terms.at(-1)?.signal.aborted === false };
}

export async function canWrite(store: Store, term: Term | undefined) {
  return (await store.commit({ guards: [term!.fence], operations: [put("work")] })).committed;
}
