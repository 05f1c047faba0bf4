import { amountOf } from "../../apis/kinds/rollout.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Value } from "../../apis/values/value.ts";
import { budgetsIn } from "../coordination/budgets.ts";
import { leftDisrupted } from "../coordination/slots.ts";
import type { Body, JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { batchesFor } from "./batches.ts";
import type { PinReader } from "./jobs.ts";
import { COORDINATION, mentions } from "./mentions.ts";
import { pauseOfNode } from "./pauses.ts";

/** Adds how the job goes over its nodes. A revert is bound only by the budgets. */
export async function arranged(
  state: State,
  pins: PinReader,
  namespace: string,
  job: JobRecord,
): Promise<JobRecord> {
  const { cache, world } = state;
  const stored = job.isInline ? undefined : world.find(TaskBook, namespace, job.taskBook);
  const pinned = await pins.book(job);
  const body = stored?.body.spec === pinned.spec ? stored.body : pinned;
  const isRevert = job.reverts !== undefined;
  const { rollout: written, target = {}, dependsOn } = specIn(TaskBook, { body });
  const rollout = isRevert ? undefined : written;
  const targets = Math.max(world.fleetOf(namespace).resolve(target).length, job.nodes.length);

  const disrupts = !job.isInline || !onlyReads(body);
  const holders = disrupts ? leftDisrupted(cache) : [];
  const batches = batchesFor({
    nodes: job.nodes,
    targets,
    rollout,
    fleet: world.fleetOf(namespace),
    budgets: disrupts ? budgetsIn(world) : [],
    disrupted: new Set(holders),
    paused: new Set(job.nodes.filter((node) => pauseOfNode(cache, node))),
  });
  return {
    ...job,
    batches: batches.length > 1 ? batches : undefined,
    isGang: (!isRevert && (await mentions(state.blobs, pinned, COORDINATION))) || undefined,
    dependsOn: isRevert ? undefined : dependsOn,
    after: isRevert ? undefined : job.after,
    maxFailures: rollout && amountOf(rollout.maxFailures, targets),
    revertsOnFailure: rollout?.onFailure === "revert" || undefined,
  };
}

/** Whether all of its steps are commands that say so. */
function onlyReads(body: Body): boolean {
  const isQuery = (step: Value): boolean => {
    const written = new Sourced(step);
    return (written.get("command") ?? written.get("shell"))?.get("readOnly")?.value === true;
  };
  return specIn(TaskBook, { body }).steps.every(isQuery);
}
