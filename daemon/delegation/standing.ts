// Whether a delegated step is still to be waited for.
import { Node } from "../../apis/kinds/node.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { outOfBounds } from "../access/territory.ts";
import { notFound } from "../objects/admission.ts";
import { isOwed } from "../runs/gates.ts";
import { pauseOfNode } from "../runs/pauses.ts";
import { splitId, type DelegationRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf } from "../state/table.ts";

export function isOpen(record: DelegationRecord | undefined): record is DelegationRecord {
  return record !== undefined && record.reply === undefined && record.loss === undefined;
}

/** Why a job can ask a node for nothing now. */
export function obstacleAt(
  { cache, world }: State,
  job: string,
  node: string,
): ProblemData | undefined {
  const reference = { kind: Node.name, namespace: "", name: node };
  if (!world.find(Node, "", node)) return notFound(reference, world.list(Node)).toData();
  return outOfBounds(world, splitId(job).namespace, node) ?? pauseOfNode(cache, node);
}

/** Why it is to be given up. Once it has begun, only a cancelled run is reason to end it. */
export function reasonToDrop(
  state: State,
  id: string,
  { from, node, attempt }: DelegationRecord,
): ProblemData | undefined {
  const job = groupOf(id);
  const stop = state.cache.gates.get(job)?.stop;
  if (stop?.code === "Cancelled") return stop;
  if (attempt !== undefined) return undefined;
  if (isOwed(state.cache, job, from)) return obstacleAt(state, job, node);
  return { code: "Cancelled", message: `the run has ended on ${from}`, remedy: "Run it again." };
}

/** The record of one that is given up. What it was to be given need be kept no longer. */
export function lost(record: DelegationRecord, loss: ProblemData): DelegationRecord {
  return { ...record, commission: undefined, loss };
}

export function cutOff(what: string): ProblemData {
  const message = `${what} in the middle of the step`;
  return {
    code: "StepFailed",
    message,
    remedy: 'Look at that node, then go on with "tend retry".',
  };
}
