// A revert or a retry has the pins of the earlier Run, whatever the TaskBook says by now.
import type { SpecOf } from "../../apis/kinds/kind.ts";
import { Run } from "../../apis/kinds/run.ts";
import { Problem } from "../../apis/problem.ts";
import { notFound } from "../objects/admission.ts";
import type { Cache } from "../state/cache.ts";
import { splitId, type JobRecord } from "../state/records.ts";
import { nameOf, type Row } from "../state/table.ts";
import { hasNodeEnded, isFinished, jobId } from "./run-records.ts";

const RETRIES_KEPT = 100;

export function sequelOf(cache: Cache, namespace: string, spec: SpecOf<typeof Run>): JobRecord {
  const { reverts, retries, nodes: only } = spec;
  const name = reverts ?? retries ?? "";
  const earlier = cache.jobs.row(jobId({ namespace, name }));
  if (!earlier) throw notFound({ kind: Run.name, namespace, name }, []);

  const sequel = reverts === undefined ? retryOf(cache, earlier) : revertOf(cache, earlier);
  const job = { ...sequel, notAfter: undefined, journalKey: undefined };
  if (!only) return job;
  return { ...job, nodes: job.nodes.filter((node) => only.includes(node)), isTrial: true };
}

function revertOf(cache: Cache, { id, value }: Row<JobRecord>): JobRecord {
  // One that has yet to start it does its jobs in order, and so comes to the revert after it.
  const hasPart = (node: string): boolean =>
    !hasNodeEnded(cache, id, node) || cache.results.get(`${id}/${node}`)?.attempt !== undefined;
  const nodes = value.nodes.filter(hasPart);
  return { ...value, nodes, reverts: nameOf(id), retries: undefined, isAside: true };
}

/** Whichever of a run and its retries is named, it goes on from where each node is by now. */
function retryOf(cache: Cache, named: Row<JobRecord>): JobRecord {
  const originOf = ({ id, value }: Row<JobRecord>): string => value.retries?.at(-1) ?? nameOf(id);
  const all = cache.jobs
    .inGroup(splitId(named.id).namespace)
    .sort((a, b) => b.createRevision - a.createRevision);
  const tries = all.filter((row) => originOf(row) === originOf(named));
  const unfinished = tries.find(({ id }) => !isFinished(cache, splitId(id)));
  if (unfinished) {
    const message = `Run "${nameOf(unfinished.id)}" has not ended`;
    throw new Problem({ code: "Refused", message, remedy: "Wait for it to end, or cancel it." });
  }

  const names = new Set(tries.flatMap(({ id, value }) => [nameOf(id), ...(value.retries ?? [])]));
  const history = all.filter((row) => tries.includes(row) || names.has(row.value.reverts ?? ""));
  // What has been taken back has to be done again, where it had succeeded too.
  const isDone = (node: string): boolean => {
    const last = history.find(({ id }) => cache.results.get(`${id}/${node}`)?.attempt);
    const isTry = last !== undefined && tries.includes(last);
    return isTry && cache.results.get(`${last.id}/${node}`)?.status === "succeeded";
  };
  const { value: first, createRevision } = tries.at(-1) ?? named;
  names.delete(originOf(named));
  return {
    ...first,
    nodes: first.nodes.filter((node) => !isDone(node)),
    retries: [...[...names].slice(0, RETRIES_KEPT), originOf(named)],
    pinnedAt: first.pinnedAt ?? createRevision,
    isAsked: true,
    isUnbidden: undefined,
  };
}
