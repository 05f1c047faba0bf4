// What becomes of a job that a node had started before its daemon did.
import { referenceTo } from "../../apis/object.ts";
import { splitId, type JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Row } from "../state/table.ts";
import { isCancelled } from "./gates.ts";
import { jobId } from "./run-records.ts";

/** It is resumed, even after the run has given up on the node, unless the cluster has moved on. */
export function isWorthResuming(state: State, row: Row<JobRecord>, node: string): boolean {
  const { cache, runsByTaskBook } = state;
  const { id, value: job, createRevision } = row;
  if (isCancelled(cache.gates.get(id))) return false;
  if (cache.results.get(`${id}/${node}`)?.status === "running") return true;
  if (job.isInline) return false;
  return !runsByTaskBook
    .rows(`${splitId(id).namespace}/${job.taskBook}`)
    .flatMap(({ value }) => cache.jobs.row(jobId(referenceTo(value))) ?? [])
    .some((later) => later.createRevision > createRevision && later.value.nodes.includes(node));
}
