// What a CronJob does now. The due times that it deals with leave its status in the very write that
// starts their Run, which is why each has one Run, whoever leads.
import { CronJob, type CronJobStatus } from "../../apis/kinds/cron-job.ts";
import type { SpecOf } from "../../apis/kinds/kind.ts";
import type { Condition } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import { raiseEvent } from "../objects/events.ts";
import { holdOf } from "../runs/hold.ts";
import { isFinished, runStatus } from "../runs/run-records.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { Operation, Transaction } from "../store/store.ts";
import { launch, runsOfCronJob, unfinishedRuns } from "./cron-runs.ts";
import { MOST_QUEUED, Timetable, type Arrears } from "./timetable.ts";
import { missingTaskBook, ready } from "./work.ts";

type Spec = SpecOf<typeof CronJob>;

export interface Round extends Transaction {
  status: CronJobStatus;
  wakeAt: number | undefined;
}

export async function roundOf(state: State, cronJob: ObjectRecord, now: number): Promise<Round> {
  const { cache, world } = state;
  const spec = specIn(CronJob, cronJob);
  const id = objectId(referenceTo(cronJob));
  const before = cache.statuses.get(id) as CronJobStatus | undefined;
  const timetable = new Timetable(spec, cronJob.metadata.uuid);
  const reckonedBy = `${spec.schedule} ${spec.timeZone}`;
  const rest = restOf(state, id, spec);

  const first = firstDueOf(timetable, before, reckonedBy, now);
  const arrears: Arrears =
    rest || first === undefined ? { due: [], next: undefined } : timetable.arrears(first, now);
  const calls = cache.deliveries.inGroup(id).map(() => "a call of its Function");
  const going = [...unfinishedRuns(state, cronJob).map(({ name }) => name), ...calls];
  const queued = rest ? [] : (before?.queued ?? []).map(Date.parse);
  const { waiting, skipped } = admit(spec, queued, arrears.due, going.length);
  const late = waiting.filter((due) => !timetable.isInWindow(due, now));
  const queue = waiting.filter((due) => !late.includes(due));

  const mayStart = going.length === 0 || spec.overlap === "replace" || spec.overlap === "allow";
  const due = mayStart ? queue.shift() : undefined;
  const started = due === undefined ? undefined : await start(state, cronJob, due);
  const running = started?.run ?? going.at(-1);
  const runs = runsOfCronJob(state, cronJob);
  const ended = runs.findLast((run) => isFinished(cache, run));
  const status: CronJobStatus = {
    observedGeneration: cronJob.metadata.generation,
    conditions: [missingTaskBook(world, cronJob, spec) ?? rest ?? activity(running)],
    nextAt: written(arrears.next),
    lastAt: written(due) ?? before?.lastAt,
    lastRun: started?.run ?? runs.at(-1)?.name ?? before?.lastRun,
    lastResult: (ended && runStatus(cache, ended)?.phase) ?? before?.lastResult,
    queued: queue.length > 0 ? queue.map((it) => new Date(it).toISOString()) : undefined,
    skipped: (before?.skipped ?? 0) + skipped.length || undefined,
    reckonedBy,
  };

  const news = [
    ...tell(state, cronJob, "missed", arrears.missedSince, "as the cluster had no leader"),
    ...tell(state, cronJob, "missed", late[0], "as its window had closed"),
    ...tell(state, cronJob, "skipped", skipped[0], `as ${going.at(-1) ?? "a Run"} was still going`),
  ];
  return {
    status,
    guards: started?.guards ?? [],
    operations: [...(started?.operations ?? []), ...news],
    wakeAt: arrears.next && timetable.startOf(arrears.next),
  };
}

async function start(
  state: State,
  cronJob: ObjectRecord,
  due: number,
): Promise<Transaction & { run?: string }> {
  const { deliveries } = state.cache;
  const { function: fn, overlap } = specIn(CronJob, cronJob);
  if (fn === undefined) return launch(state, cronJob, { due });
  const id = objectId(referenceTo(cronJob));
  const event = encodeValue(fromPlain({ cronJob: cronJob.metadata.name, dueAt: written(due) }));
  const replaced = overlap === "replace" ? deliveries.inGroup(id) : [];
  const call = deliveries.put(`${id}/${due}-${cronJob.metadata.uuid}`, {
    event,
    chain: [],
    attempts: 0,
    function: fn,
  });
  return { guards: [], operations: [...replaced.map((it) => deliveries.remove(it.id)), call] };
}

/** A new schedule, and one that has been at rest, owes nothing for the past. */
function firstDueOf(
  timetable: Timetable,
  before: CronJobStatus | undefined,
  reckonedBy: string,
  now: number,
): number | undefined {
  if (before?.nextAt && before.reckonedBy === reckonedBy) return Date.parse(before.nextAt);
  return timetable.after(Math.max(now, before?.lastAt ? Date.parse(before.lastAt) : 0));
}

/** Those that a change of leader has bunched together did not overlap, so `skip` queues them too. */
function admit(
  { overlap }: Spec,
  queued: number[],
  due: number[],
  going: number,
): { waiting: number[]; skipped: number[] } {
  const inFlight = overlap === "allow" ? going : 0;
  const isRefused = overlap === "skip" && going > 0;
  const room = isRefused ? 0 : Math.max(0, MOST_QUEUED - queued.length - inFlight);
  return { waiting: [...queued, ...due.slice(0, room)], skipped: due.slice(room) };
}

function restOf({ cache }: State, id: string, { suspend }: Spec): Condition | undefined {
  if (suspend) return ready("Suspended", 'its spec says "suspend: true"');
  const hold = holdOf(cache);
  if (hold) return ready("Paused", hold.message);
  const pause = cache.pauses.get(id);
  return pause && ready("Paused", `${pause.by} has paused it until ${pause.until}`);
}

function activity(run: string | undefined): Condition {
  return run ? ready("Running", `${run} is going`) : ready("Scheduled", "it waits for its time");
}

export function tell(
  { cache }: State,
  cronJob: ObjectRecord,
  verb: "missed" | "skipped" | "failed",
  due: number | undefined,
  reason: string,
): Operation[] {
  if (due === undefined) return [];
  const { namespace, name } = referenceTo(cronJob);
  const dueAt = new Date(due).toISOString();
  const summary = `${name} ${verb} its run of ${dueAt}, ${reason}`;
  const spec = { type: `cronjob/${verb}`, summary, data: { cronJob: name, dueAt } };
  return [raiseEvent(cache, namespace, { ...spec, labels: { cronjob: name } })];
}

function written(time: number | undefined): string | undefined {
  return time === undefined ? undefined : new Date(time).toISOString();
}
