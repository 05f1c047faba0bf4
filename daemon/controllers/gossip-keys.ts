import { withNextGossipKeys } from "../identity/gossip-keys.ts";
import { ONLY } from "../state/cache.ts";
import type { Controller, Leadership } from "./controller.ts";

/** Attached nodes hear of a move within milliseconds. The others fetch the keys when they attach. */
const BETWEEN_MOVES_MS = 2000;

/** Replaces the gossip key when it is old, or known to a node that has been removed. */
export function gossipKeysController({ state, peer, term }: Leadership): Controller {
  const { cache } = state;
  let movedAt = performance.now();

  return {
    name: "gossipKeys",
    keys: () => [ONLY],
    watch: (enqueue) => [cache.head.subscribe(() => enqueue(ONLY))],
    reconcile: async () => {
      const gossip = cache.cluster.get(ONLY)?.gossip;
      if (!gossip) return undefined;
      const isMidway = (await peer.keys.current()).gossipKeys.length > 1;
      const dueAt = Date.parse(gossip.changedAt) + state.world.settings.keys.gossipKeyLife;
      const restMs = movedAt + BETWEEN_MOVES_MS - performance.now();
      const waitMs = isMidway || gossip.isExposed ? restMs : dueAt - Date.now();
      if (waitMs > 0) return waitMs;

      await peer.writer.write("", async () => {
        const { number, isExposed } = cache.cluster.get(ONLY)?.gossip ?? gossip;
        const keyring = withNextGossipKeys(await peer.keys.read());
        const next = {
          number: number + 1,
          changedAt: new Date().toISOString(),
          // A node that is removed midway knows the new key too.
          isExposed: keyring.isGossipKeyComing ? undefined : isExposed,
        };
        const change = peer.keys.proposeChange(keyring, { gossip: next });
        return { ...change, guards: [term.fence], answer: {} };
      });
      movedAt = performance.now();
      return BETWEEN_MOVES_MS;
    },
  };
}
