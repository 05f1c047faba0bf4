import type { ProblemData } from "../../apis/problem.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { cutOff, isOpen, lost, reasonToDrop } from "../delegation/standing.ts";
import type { DelegationRecord } from "../state/records.ts";
import type { Controller, Leadership } from "./controller.ts";
import { isListening } from "./jobs.ts";

const CHECK_EVERY_MS = 250;

/** Gives up on delegated steps that will not be performed, or not be heard of. Keys are their ids. */
export function delegationsController(leadership: Leadership): Controller {
  const { state } = leadership;
  const { delegations } = state.cache;
  /** Since when the node of each has been quiet. */
  const silences = new Map<string, number>();

  function absence(id: string, { node, attempt }: DelegationRecord): ProblemData | undefined {
    if (isListening(leadership, node)) return void silences.delete(id);
    const since = silences.get(id) ?? performance.now();
    silences.set(id, since);

    const { unreachableAfter } = state.world.settings.runs;
    const isOverdue = performance.now() - since >= unreachableAfter;
    const silence = `has been out of touch for ${formatDuration(unreachableAfter)}`;
    if (attempt !== undefined) return isOverdue ? cutOff(`${node} ${silence}`) : undefined;

    const health = leadership.gossip.member(node)?.health;
    const isGone = health === "dead" || health === "left";
    if (!isGone && !isOverdue) return undefined;
    return {
      code: "Unreachable",
      message: `${node}, which is to run this step, ${isGone ? "is down" : silence}`,
      remedy: 'Start its daemon, then go on with "tend retry".',
    };
  }

  return {
    name: "delegations",
    keys: () => delegations.rows().map(({ id }) => id),
    watch: (enqueue) => [delegations.subscribe(enqueue)],
    reconcile: async (id) => {
      const record = delegations.get(id);
      if (!isOpen(record)) return void silences.delete(id);
      const loss = reasonToDrop(state, id, record) ?? absence(id, record);
      if (!loss) return CHECK_EVERY_MS;
      await leadership.write(
        [delegations.unchanged(id)],
        [delegations.put(id, lost(record, loss))],
      );
      return undefined;
    },
  };
}
