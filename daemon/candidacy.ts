import { Isolation, type Gossip } from "./gossip/index.ts";
import type { State } from "./state/state.ts";
import { campaign, type Campaign } from "./store/election.ts";

const IDLE_CHECK_MS = 3_600_000;

/**
 * Stands for election for as long as the store has this node as a control peer. One that was removed
 * before it heard of its demotion still reaches the store, but no node would answer it as a leader.
 */
export async function standWhileControl(
  state: State,
  gossip: Gossip,
  options: Campaign,
): Promise<void> {
  const { name, signal, log } = options;
  const { changed } = state.cache;
  const mayLead = (): boolean => {
    // There are none in a store that is new, or has yet to be read.
    const peers = state.world.controlPeers;
    return peers.length === 0 || peers.some((peer) => peer.name === name);
  };

  // A leader acts on its own gossip, so one that has just been cut off would bury live nodes.
  const isolation = new Isolation(gossip, () => state.world.controlPeers);
  const deferMs = (): number => isolation.doubtMs;

  while (!signal.aborted) {
    if (!mayLead()) log.info({}, "no longer a control peer, and so out of the election");
    if (!(await changed.until(mayLead, IDLE_CHECK_MS, signal))) continue;
    const withdrawal = new AbortController();
    const unsubscribe = changed.subscribe(() => mayLead() || withdrawal.abort());
    await campaign({ ...options, deferMs, signal: AbortSignal.any([signal, withdrawal.signal]) });
    unsubscribe();
  }
  isolation.stop();
}
