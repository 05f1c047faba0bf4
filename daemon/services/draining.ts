// Keeps instances off a node.
import { Service, type ServiceStatus } from "../../apis/kinds/service.ts";
import { Problem } from "../../apis/problem.ts";
import type { Gossip } from "../gossip/index.ts";
import { requireNode } from "../objects/admission.ts";
import { holdOf } from "../runs/hold.ts";
import { splitId } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf, nameOf } from "../state/table.ts";

export async function setDrained(
  state: State,
  node: string,
  by: string | undefined,
): Promise<void> {
  const { drains, objects } = state.cache;
  await state.amend("drains", () => {
    requireNode(state.world, node);
    const hold = by !== undefined && holdOf(state.cache);
    if (hold) throw new Problem(hold);
    if ((by === undefined) === !drains.row(node)) return { result: undefined };
    const at = new Date().toISOString();
    return {
      guards: [objects.unchanged(`Node//${node}`)],
      operations: [by === undefined ? drains.remove(node) : drains.put(node, { by, at })],
      result: undefined,
    };
  });
}

/** The Services that have an instance there, or one that is still stopping. */
export function lingeringOn(
  { cache, world, rostersByNode }: State,
  gossip: Gossip,
  node: string,
): { namespace: string; name: string; obstacle: string }[] {
  requireNode(world, node);
  const isUp = gossip.member(node)?.health === "alive";
  const reported = cache.hostings.rows().filter(({ id }) => isUp && nameOf(id) === node);
  const placed = rostersByNode.rows(node);
  const ids = new Set([...placed.map(({ id }) => id), ...reported.map(({ id }) => groupOf(id))]);
  return [...ids].sort().map((id) => {
    const status = cache.statuses.get(`${Service.name}/${id}`) as ServiceStatus | undefined;
    const isPlaced = placed.some((it) => it.id === id);
    return { ...splitId(id), obstacle: (isPlaced ? status?.hindrance : undefined) ?? "" };
  });
}
