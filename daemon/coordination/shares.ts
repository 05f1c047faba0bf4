// `once`. The step goes to the first node that asks, by a write that succeeds once. If that node
// is lost, nobody knows whether it ran, and only an operator's retry gives it to another.
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { comparePositions, type AnswerTo, type PleaOf, type Reply } from "../../apis/pleas.ts";
import { Problem } from "../../apis/problem.ts";
import { batchOf } from "../runs/gates.ts";
import { hasNodeEnded, jobId } from "../runs/run-records.ts";
import { objectId, splitId, type JobRecord, type ShareRecord } from "../state/records.ts";
import type { Amendment } from "../state/state.ts";
import { keptId, requireFor } from "./kept-values.ts";
import { GRANTED, jobOf, type Hearing, type Petition } from "./petition.ts";

type Subject = Pick<PleaOf<"once">, "key" | "scope" | "variable">;

export const hearOnce: Hearing<"once"> = async (plea, petition) => {
  const { state, sealer, job: id } = petition;
  const { shares } = state.cache;
  const job = jobOf(petition);
  const [own = "", ...earlier] = rowsOf(plea, petition);

  const isUnclaimed = ![own, ...earlier].some((it) => shares.get(it));
  const senior = isUnclaimed && !job.isPlan ? seniorAt(plea.defersAt, petition) : undefined;
  if (senior !== undefined) {
    const remedy = 'See what holds it up with "tend logs".';
    return { waitingFor: `${senior}, which is to run this step for all`, remedy };
  }

  const standing = await state.amend(`share/${own}`, (): Amendment<ShareRecord | undefined> => {
    jobOf(petition);
    const known =
      [own, ...earlier].map((it) => shares.get(it)).find(Boolean) ?? inDoubt(plea, petition, job);
    // A computed value only reads, so one whose maker is lost can be made again.
    const isForsaken = plea.variable && known && !known.result && !isAtWork(known, petition);
    if (known && !isForsaken && !isOpen(known, petition, job)) return { result: known };
    if (job.isPlan) return { result: undefined };
    const claim = { node: petition.node, job: id };
    const guards = [state.cache.jobs.unchanged(id), shares.unchanged(own)];
    return { guards, operations: [shares.put(own, claim)], result: claim };
  });

  if (standing?.result === undefined) return whileUnshared(standing, petition);
  const { node, job: maker } = standing;
  const result = (await sealer.open(await state.blobs.get(standing.result))).toString();
  const run = splitId(maker).name;
  const isKept = maker !== id && !job.retries?.includes(run);
  return { answer: { share: { node, run, isKept, result } } };
};

export const hearShare: Hearing<"share"> = async (plea, petition) => {
  const { state, sealer, job, node } = petition;
  const { shares } = state.cache;
  const [own = ""] = rowsOf(plea, petition);
  const result = await state.blobs.put(await sealer.seal(Buffer.from(plea.result)));
  return state.amend(`share/${own}`, () => {
    const claim = shares.get(own);
    // It has been sent before, or a retry has given the step to another node meanwhile.
    if (claim?.node !== node || claim.job !== job || claim.result) return { result: GRANTED };
    const shared = { ...claim, result, hasFailed: plea.hasFailed || undefined };
    return {
      guards: [shares.unchanged(own)],
      operations: [shares.put(own, shared)],
      result: GRANTED,
    };
  });
};

/** A node that is before this one in its batch, and may still come to the step. */
function seniorAt(position: number[] | undefined, petition: Petition): string | undefined {
  if (!position) return undefined;
  const { state, job, node } = petition;
  const batch = batchOf(jobOf(petition), node);
  return batch.slice(0, batch.indexOf(node)).find((other) => {
    const stand = state.cache.stands.get(`${job}/${other}`);
    const status = state.cache.results.get(`${job}/${other}`)?.status ?? "pending";
    const isPast = stand !== undefined && comparePositions(stand.position, position) > 0;
    return !isPast && (status === "pending" || status === "running");
  });
}

/** The row that this job writes, then those of the runs that it goes on with. */
function rowsOf({ key, scope, variable }: Subject, petition: Petition): string[] {
  const [id, job] = [petition.job, jobOf(petition)];
  if (variable) requireFor(variable, petition);
  if (variable && scope === "cluster") return [keptId(variable, key)];
  const { namespace } = splitId(id);
  if (scope === "cluster" && !job.isInline) {
    return [`${objectId({ kind: TaskBook.name, namespace, name: job.taskBook })}/${key}`];
  }
  const retried = (job.retries ?? []).map((name) => jobId({ namespace, name }));
  return [id, ...retried].map((it) => `${it}/${key}`);
}

/** A run that nobody has asked for must not repeat a step that the one before it may have done. */
function inDoubt(
  { key }: Subject,
  { state, job: id }: Petition,
  job: JobRecord,
): ShareRecord | undefined {
  if (!job.isUnbidden) return undefined;
  const { jobs, shares } = state.cache;
  const [latest] = jobs
    .inGroup(splitId(id).namespace)
    .filter(({ value }) => value.taskBookUuid === job.taskBookUuid)
    .flatMap((row) => shares.row(`${row.id}/${key}`) ?? [])
    .sort((a, b) => b.createRevision - a.createRevision);
  return latest?.value.result === undefined ? latest?.value : undefined;
}

/** Whether another run's go at the step leaves it to this one. */
function isOpen(known: ShareRecord, { state, job: id }: Petition, job: JobRecord): boolean {
  if (known.job === id) return false;
  if (known.result !== undefined) return known.hasFailed ?? false;
  return job.retries !== undefined && !isAtWork(known, { state });
}

function isAtWork({ job, node }: ShareRecord, { state }: Pick<Petition, "state">): boolean {
  return state.cache.jobs.row(job) !== undefined && !hasNodeEnded(state.cache, job, node);
}

function whileUnshared(
  claim: ShareRecord | undefined,
  petition: Petition,
): Reply<AnswerTo<"once">> {
  if (!claim || (claim.node === petition.node && claim.job === petition.job)) return GRANTED;
  if (isAtWork(claim, petition)) {
    if (jobOf(petition).isPlan) return GRANTED;
    const remedy = 'See what holds it up with "tend logs", or raise the step\'s "timeout".';
    return { waitingFor: `${claim.node}, which runs this step for all`, remedy };
  }
  const [theirs, own] = [splitId(claim.job).name, splitId(petition.job).name];
  throw new Problem({
    code: "StepFailed",
    message: `${claim.node} began this step for all in ${theirs}, and its outcome is unknown`,
    remedy: `Check what it did there. "tend retry ${jobOf(petition).isPlan ? theirs : own}" runs it again.`,
  });
}
