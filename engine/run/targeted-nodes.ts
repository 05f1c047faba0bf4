import { Fleet } from "../../apis/fleet.ts";
import { targetIn } from "../../apis/kinds/target.ts";
import type { JobInputs, Read } from "../job.ts";

/**
 * All the nodes that the TaskBook targets, also in a run on a few of them: a list of a service's
 * members must not shrink because one node has caught up alone.
 */
export function targetedNodes({ taskBook, inputs }: JobInputs, reads: Set<Read>): string[] {
  const target = targetIn(taskBook.spec.value) ?? {};
  reads.add(target.selector ? "nodeLabels" : "nodes");
  for (const group of target.groups ?? []) reads.add(`group:${group}`);
  const names = Fleet.withMembers(inputs.nodes, Object.entries(inputs.groups)).resolve(target);
  return names.includes(inputs.node) ? names : [inputs.node];
}
