// Starts the Runs of CronJobs, when they are due and when someone asks.
import { CronJob } from "../../apis/kinds/cron-job.ts";
import { referenceTo, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { notFound } from "../objects/admission.ts";
import { putObject } from "../objects/edits.ts";
import { cancellationOf } from "../runs/interventions.ts";
import { isFinished, jobId } from "../runs/run-records.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import type { Proposal } from "../state/writer.ts";
import type { Transaction } from "../store/store.ts";
import { runOfWork } from "./work.ts";

/** More than this can be going only after `overlap` has been changed from `allow`. */
const MOST_REPLACED = 20;

/** Oldest first. */
export function runsOfCronJob(state: State, cronJob: ObjectRecord): Reference[] {
  return state.runsByCronJob
    .rows(jobId(referenceTo(cronJob)))
    .sort((a, b) => a.createRevision - b.createRevision)
    .map(({ value }) => referenceTo(value));
}

export function unfinishedRuns(state: State, cronJob: ObjectRecord): Reference[] {
  return runsOfCronJob(state, cronJob).filter((run) => !isFinished(state.cache, run));
}

/** The writes that start a Run, and end those that it replaces. */
export async function launch(
  state: State,
  cronJob: ObjectRecord,
  cause: { due: number } | { user: string },
): Promise<Transaction & { run: string }> {
  const spec = specIn(CronJob, cronJob);
  const { name } = cronJob.metadata;
  const due = "due" in cause ? cause.due : Date.now();
  const run = runOfWork(state, cronJob, spec, {
    reason: "scheduled",
    cronJob: name,
    notAfter: spec.window === undefined ? undefined : new Date(due + spec.window).toISOString(),
    ...("due" in cause ? { dueAt: new Date(due).toISOString() } : { startedBy: cause.user }),
  });
  const replaced = spec.overlap === "replace" ? unfinishedRuns(state, cronJob) : [];
  const endings = replaced
    .slice(-MOST_REPLACED)
    .map((it) => cancellationOf(state.cache, jobId(it), `CronJob ${name}, being due again,`));
  return {
    run: run.metadata.name,
    guards: endings.flatMap(({ guards }) => guards),
    operations: [await putObject(state, run), ...endings.flatMap(({ operations }) => operations)],
  };
}

export async function proposeRunNow(
  state: State,
  world: World,
  reference: Reference,
  user: string,
): Promise<Proposal<{ namespace: string; run: string }>> {
  const { namespace, name } = reference;
  const cronJob = world.find(CronJob, namespace, name);
  if (!cronJob) throw notFound(reference, world.list(CronJob, namespace));
  const { overlap, function: fn } = specIn(CronJob, cronJob);
  if (fn !== undefined) {
    const message = `CronJob "${name}" calls a Function, and has no Runs`;
    throw new Problem({ code: "Refused", message, remedy: `Use "tend function invoke ${fn}".` });
  }
  const [going] = overlap === "skip" || overlap === "queue" ? unfinishedRuns(state, cronJob) : [];
  if (going) {
    const message = `${going.name} is still going, and CronJob "${name}" allows no overlap`;
    const remedy = `Try again after "tend wait ${going.name}", or cancel that.`;
    throw new Problem({ code: "Refused", message, remedy });
  }

  // The leader writes the status with each Run that it starts, and so notices this one in turn.
  const { statuses } = state.cache;
  const id = objectId(reference);
  const { run, guards, operations } = await launch(state, cronJob, { user });
  const status = statuses.get(id);
  return {
    guards: [...guards, statuses.unchanged(id)],
    operations: [...operations, ...(status ? [statuses.put(id, { ...status, lastRun: run })] : [])],
    answer: { namespace, run },
  };
}
