// The record of the last run of each TaskBook on each node.
import { Node } from "../../apis/kinds/node.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { selectsByTags } from "../../engine/job.ts";
import { splitId, type AppliedRecord, type JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import { runsBefore } from "./forerunners.ts";
import type { PinReader } from "./jobs.ts";

interface Revisit {
  id: string;
  taskBook: string;
  node: string;
  hasChanged: boolean;
}

export function appliedId(id: string, job: JobRecord, node: string): string {
  return `${splitId(id).namespace}/${job.taskBook}/${node}`;
}

/** A revert holds the node's applied revision off only if that is the one that it took back. */
export async function recordHold(
  state: State,
  pins: PinReader,
  id: string,
  job: JobRecord,
  { isHeldOff }: Pick<AppliedRecord, "isHeldOff">,
): Promise<Operation[]> {
  const { applied } = state.cache;
  const record = applied.get(id);
  const [book, inputs] = await Promise.all([pins.book(job), pins.inputs(job)]);
  const isSame =
    record && inputs.fingerprint(book, nameOf(id), record.reads) === record.fingerprint;
  return isSame ? [applied.put(id, { ...record, isHeldOff })] : [];
}

export async function recordApplied(
  state: State,
  pins: PinReader,
  id: string,
  job: JobRecord,
  node: string,
  outcome: Pick<AppliedRecord, "succeeded" | "reads" | "isHeldOff" | "orphans">,
): Promise<Operation[]> {
  if (job.isPlan || job.isAside) return [];
  const [book, inputs] = await Promise.all([pins.book(job), pins.inputs(job)]);
  const { cache, world } = state;
  const taskBook = world.find(TaskBook, book.namespace, book.name);
  const begun = cache.applied.get(appliedId(id, job, node));
  const record: AppliedRecord = {
    job: id,
    taskBookUuid: job.taskBookUuid,
    nodeUuid: world.find(Node, "", node)?.metadata.uuid ?? "",
    ...outcome,
    follows:
      begun?.job === id ? begun.follows : taskBook && runsBefore(cache, world, taskBook, node),
    isPartial: selectsByTags(job) || undefined,
    fingerprint: inputs.fingerprint(book, node, outcome.reads),
  };
  return [cache.applied.put(appliedId(id, job, node), record)];
}

/**
 * Whether a job is still the last run of a continuous TaskBook on a node. If it is, and a value
 * that it computed has changed, the TaskBook becomes due there.
 */
export async function revisit(
  state: State,
  { id, taskBook, node, hasChanged }: Revisit,
): Promise<boolean> {
  const { cache } = state;
  const { namespace, name } = splitId(taskBook);
  const key = `${namespace}/${name}/${node}`;
  // This peer may not have heard of the run yet, and the node would take a no for good.
  if (hasChanged || cache.applied.get(key)?.job !== id) await state.sync();

  return state.amend(`applied/${key}`, () => {
    const book = state.world.find(TaskBook, namespace, name);
    const applied = cache.applied.get(key);
    const isContinuous = book && specIn(TaskBook, book).mode === "continuous";
    if (applied?.job !== id || !isContinuous) return { result: false };
    const operations = hasChanged ? [cache.applied.put(key, { ...applied, fingerprint: "" })] : [];
    return { guards: [cache.applied.unchanged(key)], operations, result: true };
  });
}
