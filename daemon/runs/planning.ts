import { randomUUID } from "node:crypto";
import { Run } from "../../apis/kinds/run.ts";
import { referenceTo, type Reference } from "../../apis/object.ts";
import type { TagSelection } from "../../engine/job.ts";
import { networkPlans } from "../network/planning.ts";
import { continuousAmong } from "../objects/applying.ts";
import { generatedObject, type Edit } from "../objects/edits.ts";
import { serializeRecord, type JobRecord, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";
import { idOfBook, notHeldOff } from "./assignments.ts";
import { runsSetOff } from "./consequences.ts";
import { pinJob, targetsOf } from "./jobs.ts";
import { pinBook } from "./pins.ts";
import { jobId } from "./run-records.ts";

/** Hands out a plan for each run that these edits would lead to. No object is stored. */
export async function startPlans(
  state: State,
  before: World,
  edits: Edit[],
  selection: TagSelection,
  deleted: ObjectRecord[] = [],
): Promise<Reference[]> {
  const world = before.with(
    edits.map(({ record }) => record),
    deleted,
  );
  const setOff = runsSetOff(state.cache, before, edits, deleted);
  const edited = continuousAmong(edits.filter(({ action }) => action !== "unchanged"));
  const renewed: [string, string][] = [];
  for (const taskBook of [...edited, ...setOff.map((it) => it.taskBook)]) {
    renewed.push([idOfBook(taskBook), await state.pin(serializeRecord(pinBook(taskBook)))]);
  }
  const series = { id: randomUUID(), renewed };
  const work = [
    ...continuousAmong(edits).map((taskBook) => ({
      taskBook,
      nodes: targetsOf(world, taskBook),
      ...selection,
    })),
    ...setOff,
    ...networkPlans(state.cache, world, edits),
  ];

  const plans: Reference[] = [];
  for (const { taskBook, nodes: targets, ...rest } of work) {
    const nodes = notHeldOff(state.cache, world, taskBook, targets);
    plans.push(await startPlan(state, world, taskBook, { nodes, series, ...rest }));
  }
  return plans;
}

export async function startPlan(
  state: State,
  world: World,
  taskBook: ObjectRecord,
  terms: Pick<JobRecord, "nodes" | "series" | "vars"> & TagSelection,
): Promise<Reference> {
  const { name, namespace = "" } = taskBook.metadata;
  const stem = { kind: Run.name, namespace, name: `${name}-plan` };
  const plan = referenceTo(generatedObject(state.cache, stem, {}));
  const job = await pinJob(state, world, taskBook, { isPlan: true, ...terms });
  await state.commit({ guards: [], operations: [state.cache.jobs.put(jobId(plan), job)] });
  return plan;
}
