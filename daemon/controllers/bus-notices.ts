import { isDeepStrictEqual } from "node:util";
import { Event } from "../../apis/kinds/event.ts";
import { copyEvents, ledgerIn } from "../bus/event-log.ts";
import { forgetting } from "../bus/memory.ts";
import { Batch } from "../bus/outbox.ts";
import { PROGRESS_EVERY_MS, Tracker } from "../bus/tracking.ts";
import { holdOf } from "../runs/hold.ts";
import { ONLY } from "../state/cache.ts";
import { inTransactions } from "../state/change-set.ts";
import type { Controller, Leadership } from "./controller.ts";

const [NOTICES, MEMORY] = ["notices", "memory"];
const FORGET_EVERY_MS = 60_000;

/** Fills the bus's outbox, whether or not a broker can be reached, and forgets old commands. */
export function busNoticesController(leadership: Leadership): Controller {
  const { state, peer } = leadership;
  const { cache } = state;
  const { ledger, openCommands } = cache;
  const tracker = new Tracker(cache);
  const hasOpenCommands = (): boolean => openCommands.groupNames().length > 0;

  async function tell(): Promise<number | undefined> {
    const before = ledgerIn(cache);
    const batch = new Batch(cache, peer.home.settings.cluster, before.number);
    const copied = copyEvents(state, batch);
    // After a restore, statuses are not all there until the cluster is resumed.
    const changed = holdOf(cache) ? [] : tracker.track(batch);
    const after = { ...copied, number: batch.number };
    if (!isDeepStrictEqual(after, before)) {
      await leadership.write(
        [ledger.unchanged(ONLY), ...changed.map((id) => openCommands.unchanged(id))],
        [ledger.put(ONLY, after), ...batch.operations],
      );
    }
    if (batch.isFull) return 0;
    return hasOpenCommands() ? PROGRESS_EVERY_MS : undefined;
  }

  async function forget(): Promise<number> {
    for (const operations of inTransactions(forgetting(cache, Date.now()))) {
      await leadership.write([], operations);
    }
    return FORGET_EVERY_MS;
  }

  return {
    name: "bus notices",
    keys: () => [NOTICES, MEMORY],
    watch: (enqueue) => {
      const wake = (): void => enqueue(NOTICES);
      return [
        cache.head.subscribe(wake),
        openCommands.subscribe(wake),
        cache.statuses.subscribe(() => hasOpenCommands() && wake()),
        cache.outbox.subscribe(() => ledgerIn(cache).dropped > 0 && wake()),
        cache.objects.subscribe((id) => {
          if (id.startsWith(`${Event.name}/`) && state.world.settings.bus) wake();
        }),
      ];
    },
    reconcile: (key) => (key === NOTICES ? tell() : forget()),
  };
}
