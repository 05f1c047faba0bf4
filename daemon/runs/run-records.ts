import type { SpecOf } from "../../apis/kinds/kind.ts";
import { Run, type RunStatus } from "../../apis/kinds/run.ts";
import { referenceTo, type Reference } from "../../apis/object.ts";
import { hasEnded } from "../../apis/report.ts";
import type { TagSelection } from "../../engine/job.ts";
import { generatedObject } from "../objects/edits.ts";
import { ONLY, type Cache } from "../state/cache.ts";
import { objectId, type JobRecord, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Row } from "../state/table.ts";
import type { Tables } from "../state/tables.ts";

type Named = Pick<Reference, "namespace" | "name">;

export function newRun(
  cache: Cache,
  taskBook: ObjectRecord,
  spec: Pick<SpecOf<typeof Run>, "reason" | "reverts" | "nodes" | "startedBy"> & TagSelection,
): ObjectRecord {
  const { name, namespace = "" } = taskBook.metadata;
  return generatedObject(cache, { kind: Run.name, namespace, name }, { taskBook: name, ...spec });
}

/** A Run's job has the Run's namespace and name. */
export function jobId({ namespace, name }: Named): string {
  return `${namespace}/${name}`;
}

export function runId(job: string): string {
  return `${Run.name}/${job}`;
}

/** Names a job on its nodes. Its id can be used again, and after a restore its revision too. */
export function journalKeyOf(cache: Tables, { id, value, createRevision }: Row<JobRecord>): string {
  return value.journalKey ?? `${id}@${cache.cluster.get(ONLY)?.epoch ?? ""}.${createRevision}`;
}

export function runStatus(cache: Tables, run: Named): RunStatus | undefined {
  return cache.statuses.get(objectId({ ...run, kind: Run.name })) as RunStatus | undefined;
}

export function isFinished(cache: Tables, run: Named): boolean {
  return hasEnded(runStatus(cache, run)?.phase ?? "pending");
}

export function hasNodeEnded(cache: Tables, job: string, node: string): boolean {
  return hasEnded(cache.results.get(`${job}/${node}`)?.status ?? "pending");
}

/** The nodes that a job still waits for. */
export function unfinishedNodes(cache: Tables, { id, value }: Row<JobRecord>): string[] {
  return value.nodes.filter((node) => !hasNodeEnded(cache, id, node));
}

/** The nodes that runs of a TaskBook still wait for; unknown while one has yet to start. */
export function nodesInRuns(
  { cache, runsByTaskBook }: State,
  taskBook: string,
): Set<string> | "unknown" {
  const nodes = new Set<string>();
  for (const { value } of runsByTaskBook.rows(taskBook)) {
    const status = runStatus(cache, referenceTo(value));
    if (!status) return "unknown";
    const job = status.phase === "running" && cache.jobs.row(jobId(referenceTo(value)));
    if (job && !job.value.isInline) for (const node of unfinishedNodes(cache, job)) nodes.add(node);
  }
  return nodes;
}
