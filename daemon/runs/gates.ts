// Which nodes a job is open to.
import { hasEnded } from "../../apis/report.ts";
import type { Cache } from "../state/cache.ts";
import type { GateRecord, JobRecord } from "../state/records.ts";

const batchNumbers = new WeakMap<JobRecord, Map<string, number>>();

export function batchesOf(job: JobRecord): string[][] {
  return job.batches ?? [job.nodes];
}

function batchNumberOf(job: JobRecord, node: string): number | undefined {
  const numbers =
    batchNumbers.get(job) ??
    new Map(batchesOf(job).flatMap((batch, number) => batch.map((it) => [it, number] as const)));
  batchNumbers.set(job, numbers);
  return numbers.get(node);
}

export function batchOf(job: JobRecord, node: string): string[] {
  return batchesOf(job)[batchNumberOf(job, node) ?? -1] ?? [];
}

export function isCancelled(gate: GateRecord | undefined): boolean {
  return gate?.stop?.code === "Cancelled";
}

export function isAdmitted(cache: Cache, id: string, node: string): boolean {
  const job = cache.jobs.get(id);
  const number = job && batchNumberOf(job, node);
  const gate = cache.gates.get(id);
  if (number === undefined || !gate) return number !== undefined;
  return number < gate.opened && !gate.held?.includes(node) && !isCancelled(gate);
}

/** Whether a node may start a job, or has and is yet to report, even if it was given up on. */
export function isOwed(cache: Cache, id: string, node: string): boolean {
  const result = cache.results.get(`${id}/${node}`);
  if (!result) return isAdmitted(cache, id, node);
  return result.attempt !== undefined && result.steps === undefined;
}

/** The first batch that has not ended. */
export function frontOf(cache: Cache, id: string, job: JobRecord): string[] {
  const isUnfinished = (node: string): boolean =>
    !hasEnded(cache.results.get(`${id}/${node}`)?.status ?? "pending");
  const front = batchesOf(job).find((batch) => batch.some(isUnfinished));
  return front?.filter(isUnfinished) ?? [];
}
