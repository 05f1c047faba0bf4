// The Runs of CronJobs and Triggers.
import type { Kind, SpecOf } from "../../apis/kinds/kind.ts";
import { Run } from "../../apis/kinds/run.ts";
import type { Target } from "../../apis/kinds/target.ts";
import { TaskBook, type Condition } from "../../apis/kinds/task-book.ts";
import type { Work } from "../../apis/kinds/work.ts";
import { MAX_NAME_LENGTH, referenceTo } from "../../apis/object.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { sourceAround, Sourced } from "../../apis/values/source.ts";
import { generatedObject } from "../objects/edits.ts";
import type { Cache } from "../state/cache.ts";
import { referenceOf, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";

type RunSpec = SpecOf<typeof Run>;
type Cause = Pick<RunSpec, "reason"> &
  Partial<Pick<RunSpec, "startedBy" | "cronJob" | "dueAt" | "notAfter" | "triggers" | "event">>;

/** The first Run of its work. `node` is where that is done if the starter has no target. */
export function runOfWork(
  { cache, world }: State,
  starter: ObjectRecord,
  { taskBooks = [], vars, target }: Work & { target?: Target },
  cause: Cause,
  node?: string,
): ObjectRecord {
  const { namespace, name } = referenceTo(starter);
  const labels = { [starter.kind.toLowerCase()]: name };
  const own = node === undefined ? undefined : [node];
  const [taskBook, ...others] = taskBooks;
  if (taskBook !== undefined) {
    const nodes = target ? world.fleetOf(namespace).resolve(target) : own;
    const followedBy = others.length > 0 ? others : undefined;
    const spec = { taskBook, nodes, vars, followedBy, ...cause };
    return generatedObject(cache, { kind: Run.name, namespace, name: taskBook }, spec, labels);
  }

  const written = new Sourced(decodeMap(starter.body.spec), starter.body.source);
  const fallback = written.get("target")?.value ? {} : { target: { nodes: own } };
  return runOfOwnSteps(cache, starter, written, { ...fallback, vars, ...cause });
}

/** `holder` is the part of the starter's spec that has the `steps` and their `target`. */
export function runOfOwnSteps(
  cache: Cache,
  starter: ObjectRecord,
  holder: Sourced,
  rest: object,
): ObjectRecord {
  const { namespace, name } = referenceTo(starter);
  const noun = starter.kind.toLowerCase();
  const steps = holder.get("steps");
  const spec = {
    steps: steps?.value,
    // Its own name might be a TaskBook's too, whose history and records these are no part of.
    taskBook: `${noun}.${name}`.slice(0, MAX_NAME_LENGTH).replace(/[._-]+$/, ""),
    target: holder.get("target")?.value,
    ...rest,
  };
  const run = generatedObject(cache, { kind: Run.name, namespace, name }, spec, { [noun]: name });
  return { ...run, body: { ...run.body, files: starter.body.files, source: sourceAround(steps) } };
}

/** The condition of a starter that names a TaskBook which has been deleted. */
export function missingTaskBook(
  world: World,
  starter: ObjectRecord,
  { taskBooks = [] }: Work,
): Condition | undefined {
  const { namespace } = referenceTo(starter);
  const name = taskBooks.find((it) => !world.find(TaskBook, namespace, it));
  if (name === undefined) return undefined;
  const message = `there is no TaskBook "${name}", so its Runs fail`;
  return { type: "Ready", status: "False", reason: "MissingTaskBook", message };
}

/** Queues the starters of a kind whenever a TaskBook that they may name comes or goes. */
export function onTaskBooks(cache: Cache, kind: Kind, enqueue: (id: string) => void): () => void {
  return cache.objects.subscribe((id) => {
    const { kind: changed, namespace } = referenceOf(id);
    if (changed !== TaskBook.name) return;
    for (const starter of cache.objects.inGroup(`${kind.name}/${namespace}`)) enqueue(starter.id);
  });
}

export function ready(reason: string, message: string): Condition {
  return { type: "Ready", status: "True", reason, message };
}
