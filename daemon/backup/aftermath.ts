// A backup is of the past. Whatever was under way then may have finished since, so none of it goes on.
import { CronJob, type CronJobStatus } from "../../apis/kinds/cron-job.ts";
import { Node } from "../../apis/kinds/node.ts";
import { Run, type RunStatus } from "../../apis/kinds/run.ts";
import { Service } from "../../apis/kinds/service.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { Trigger } from "../../apis/kinds/trigger.ts";
import { describeReference, referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { noSteps } from "../../apis/report.ts";
import type { Read } from "../../engine/job.ts";
import { someOf } from "../coordination/petition.ts";
import { isUnderWay } from "../environments/phases.ts";
import { idOfBook } from "../runs/assignments.ts";
import { HOLD, newHold } from "../runs/hold.ts";
import { currentlyApplied, targetsOf } from "../runs/jobs.ts";
import { NamespaceInputs } from "../runs/pins.ts";
import { isFinished, jobId, runId, runStatus } from "../runs/run-records.ts";
import { AUDIT, splitId, type ObjectRecord } from "../state/records.ts";
import { groupOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import { AFTER_ALL, type Draft } from "./draft.ts";

const CUT_OFF: ProblemData = {
  code: "Halted",
  message: "the run had not ended when the backup was taken, so how far it got is unknown",
  remedy: "Look at its nodes, and run it anew if that is safe.",
};

/** Returns the ids of the Runs that it has failed. */
export function bringToRest(draft: Draft, by: string): string[] {
  const { objects, statuses, jobs, results, cursors } = draft;
  const plans = new Set(jobs.rows().flatMap(({ id, value }) => (value.isPlan ? [id] : [])));
  draft.drop(jobs, ({ id }) => plans.has(id));
  draft.drop(results, ({ id }) => plans.has(groupOf(id)));
  for (const table of [
    draft.seats,
    draft.stands,
    draft.delegations,
    draft.tallies,
    draft.deliveries,
    draft.syncs,
  ]) {
    draft.drop<unknown>(table);
  }
  draft.others = draft.others.filter(({ key }) => key.startsWith(AUDIT));

  for (const { id, value } of statuses.rows(`${CronJob.name}/`)) {
    draft.set(statuses, id, { ...(value as CronJobStatus), nextAt: undefined, queued: undefined });
  }
  // They name instances, which nobody looks after until the cluster is resumed.
  draft.drop(statuses, ({ id }) => id.startsWith(`${Service.name}/`));
  for (const { id, value } of objects.rows(`${Trigger.name}/`)) {
    draft.set(cursors, id, { generation: value.metadata.generation, revision: AFTER_ALL, id: "" });
  }
  draft.set(draft.pauses, HOLD, newHold(by, draft.header.createdAt));

  endOperations(draft);
  closeResults(draft);
  const runs = objects.rows(`${Run.name}/`).map(({ value }) => referenceTo(value));
  const unfinished = runs.filter((run) => !isFinished(draft, run)).map(jobId);
  for (const id of unfinished) failRun(draft, id);
  return unfinished;
}

/**
 * A node that was behind, or in mid-run, when the backup was taken may have finished since. It counts
 * as failed, so that only an operator or a change has it run again. Returns a warning for each TaskBook.
 */
export function doubtWhatWasDue(draft: Draft): string[] {
  const { world } = draft;
  return draft.objects.rows(`${TaskBook.name}/`).flatMap(({ value: taskBook }) => {
    if (specIn(TaskBook, taskBook).mode !== "continuous") return [];
    const inputs = NamespaceInputs.of(world, referenceTo(taskBook).namespace);
    const reads = knownReadsOf(draft, taskBook);
    const due = targetsOf(world, taskBook).filter((node) => {
      const applied = currentlyApplied(draft, world, taskBook, node);
      return !applied || (!applied.succeeded && applied.reads === "everything");
    });
    for (const node of due) {
      draft.set(draft.applied, `${idOfBook(taskBook)}/${node}`, {
        job: "",
        taskBookUuid: taskBook.metadata.uuid,
        nodeUuid: world.find(Node, "", node)?.metadata.uuid ?? "",
        succeeded: false,
        reads,
        fingerprint: inputs.fingerprint(taskBook.body, node, reads),
      });
    }
    const book = describeReference(referenceTo(taskBook));
    return due.length > 0 ? [`${book} was due on ${someOf(due)}, and is left to "tend run"`] : [];
  });
}

/** Were it taken to have read everything, any change in its namespace would have it run again. */
function knownReadsOf({ applied }: Draft, taskBook: ObjectRecord): Read[] {
  const files = Object.keys(taskBook.body.files ?? {}).map((path): Read => `file:${path}`);
  const others = applied
    .inGroup(idOfBook(taskBook))
    .flatMap(({ value: { reads } }) => (reads === "everything" ? [] : reads));
  return [...new Set([...files, ...others])].sort();
}

/** Their Resources fail with their Runs. Nothing more is started until an operator says so. */
function endOperations(draft: Draft): void {
  const message = "it had not ended when the backup was taken, so how far it got is unknown";
  const ending = { phase: "failed", message, endedAt: new Date().toISOString() } as const;
  for (const { id, value } of draft.operations.rows()) {
    const recent = value.recent.map((it) => (it.phase === "running" ? { ...it, ...ending } : it));
    draft.set(draft.operations, id, { ...value, recent });
  }
  // A node that had not begun then may have since.
  for (const { id, value } of draft.provisions.rows()) {
    if (isUnderWay(value.phase))
      draft.set(draft.provisions, id, { ...value, isUntouched: undefined });
  }
}

/** A result with an attempt and no steps would have its node resume. */
function closeResults(draft: Draft): void {
  for (const { id, value } of draft.results.rows()) {
    if (value.attempt === undefined || value.steps !== undefined) continue;
    const steps = draft.addBlob(Buffer.from("[]"));
    const ending =
      value.status === "running" ? ({ status: "failed", problem: CUT_OFF } as const) : {};
    draft.set(draft.results, id, { ...value, ...ending, steps });
  }
}

function failRun(draft: Draft, id: string): void {
  const nodes = draft.jobs.get(id)?.nodes ?? [];
  for (const node of nodes.filter((it) => !draft.results.row(`${id}/${it}`))) {
    draft.set(draft.results, `${id}/${node}`, { status: "failed", ...noSteps(), problem: CUT_OFF });
  }
  const count = (wanted: string): number =>
    draft.results.inGroup(id).filter(({ value }) => value.status === wanted).length;
  const status: RunStatus = {
    startedAt: draft.header.createdAt,
    ...runStatus(draft, splitId(id)),
    phase: "failed",
    endedAt: new Date().toISOString(),
    waitingFor: undefined,
    nodes: {
      targeted: nodes.length,
      succeeded: count("succeeded"),
      failed: count("failed"),
      unreachable: count("unreachable"),
    },
    problem: CUT_OFF,
  };
  draft.set(draft.statuses, runId(id), status);
}
