import { SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { raiseEvent } from "../objects/events.ts";
import { describeFilling, isFilling } from "../store/quota.ts";
import type { Controller, Leadership } from "./controller.ts";

const CHECK_EVERY_MS = 5000;
const REMIND_EVERY_MS = 24 * 3_600_000;

/** Warns while there is still room for the warning. */
export function quotaController(leadership: Leadership): Controller {
  const { store, cache } = leadership.state;
  let warnedAt = -Infinity;

  return {
    name: "quota",
    keys: () => ["store"],
    watch: () => [],
    reconcile: async () => {
      const status = await store.status();
      const { sizeBytes, quotaBytes } = status;
      if (!isFilling(status)) warnedAt = -Infinity;
      else if (performance.now() - warnedAt > REMIND_EVERY_MS) {
        const summary = describeFilling(status);
        const event = { type: "store/filling", summary, data: { sizeBytes, quotaBytes } };
        leadership.peer.log.warn({ sizeBytes, quotaBytes }, summary);
        await leadership.write([], [raiseEvent(cache, SYSTEM_NAMESPACE, event)]);
        warnedAt = performance.now();
      }
      return CHECK_EVERY_MS;
    },
  };
}
