import type { Controller, Leadership } from "./controller.ts";

/** Ends each pause at its time, so that all who heed one need only see whether it is there. */
export function pausesController(leadership: Leadership): Controller {
  const { pauses } = leadership.state.cache;
  return {
    name: "pauses",
    keys: () => pauses.rows().map(({ id }) => id),
    watch: (enqueue) => [pauses.subscribe(enqueue)],
    reconcile: async (id) => {
      const pause = pauses.get(id);
      if (!pause) return undefined;
      const remainingMs = Date.parse(pause.until) - Date.now();
      if (remainingMs > 0) return remainingMs;
      await leadership.write([pauses.unchanged(id)], [pauses.remove(id)]);
      return undefined;
    },
  };
}
