import { Run } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { referenceTo, type Reference } from "../../apis/object.ts";
import { continuousAmong } from "../objects/applying.ts";
import { generatedObject, type Edit } from "../objects/edits.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import { currentlyApplied, pinJob, targetsOf } from "./jobs.ts";
import { jobId } from "./run-records.ts";

/** Hands out a plan for each run that these edits would lead to. No object is stored. */
export async function startPlans(state: State, before: World, edits: Edit[]): Promise<Reference[]> {
  const world = before.with(edits.map(({ record }) => record));
  const work = [
    ...continuousAmong(edits).map((taskBook) => ({ taskBook, nodes: targetsOf(world, taskBook) })),
    ...runsSetOff(state, world, edits),
  ];

  const plans: Reference[] = [];
  for (const { taskBook, nodes } of work) {
    const { name, namespace = "" } = taskBook.metadata;
    const stem = { kind: Run.name, namespace, name: `${name}-plan` };
    const plan = referenceTo(generatedObject(state.cache, stem, {}));
    const job = await pinJob(state, world, taskBook, { isPlan: true, nodes });
    await state.commit({ guards: [], operations: [state.cache.jobs.put(jobId(plan), job)] });
    plans.push(plan);
  }
  return plans;
}

/** The other continuous TaskBooks, on the nodes where the edits would change their inputs. */
function runsSetOff(
  { cache }: State,
  world: World,
  edits: Edit[],
): { taskBook: ObjectRecord; nodes: string[] }[] {
  if (edits.every(({ action }) => action === "unchanged")) return [];
  const given = new Set(edits.map(({ record }) => record.metadata.uuid));
  return cache.objects
    .rows(`${TaskBook.name}/`)
    .map(({ value }) => value)
    .filter((taskBook) => !given.has(taskBook.metadata.uuid))
    .filter((taskBook) => specIn(TaskBook, taskBook).mode === "continuous")
    .map((taskBook) => {
      const isStale = (node: string): boolean => !currentlyApplied(cache, world, taskBook, node);
      return { taskBook, nodes: targetsOf(world, taskBook).filter(isStale) };
    })
    .filter(({ nodes }) => nodes.length > 0);
}
