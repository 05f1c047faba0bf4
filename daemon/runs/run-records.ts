import type { SpecOf } from "../../apis/kinds/kind.ts";
import { Run, type RunStatus } from "../../apis/kinds/run.ts";
import type { Reference } from "../../apis/object.ts";
import { hasEnded } from "../../apis/report.ts";
import type { TagSelection } from "../../engine/job.ts";
import { generatedObject } from "../objects/edits.ts";
import type { Cache } from "../state/cache.ts";
import { objectId, type JobRecord, type ObjectRecord } from "../state/records.ts";
import type { Row } from "../state/table.ts";

type Named = Pick<Reference, "namespace" | "name">;

export function newRun(
  cache: Cache,
  taskBook: ObjectRecord,
  spec: Pick<SpecOf<typeof Run>, "reason" | "nodes"> & TagSelection,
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

export function splitId(id: string): Named {
  const [namespace = "", name = ""] = id.split("/");
  return { namespace, name };
}

export function runStatus(cache: Cache, run: Named): RunStatus | undefined {
  return cache.statuses.get(objectId({ ...run, kind: Run.name })) as RunStatus | undefined;
}

export function isFinished(cache: Cache, run: Named): boolean {
  return hasEnded(runStatus(cache, run)?.phase ?? "pending");
}

export function hasNodeEnded(cache: Cache, job: string, node: string): boolean {
  return hasEnded(cache.results.get(`${job}/${node}`)?.status ?? "pending");
}

/** The nodes that a job still waits for. */
export function unfinishedNodes(cache: Cache, { id, value }: Row<JobRecord>): string[] {
  return value.nodes.filter((node) => !hasNodeEnded(cache, id, node));
}
