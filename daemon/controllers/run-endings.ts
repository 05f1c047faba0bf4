// What follows once all of a run's nodes have ended.
import { Run, type RunStatus } from "../../apis/kinds/run.ts";
import { referenceTo } from "../../apis/object.ts";
import { countsOf, noSteps, type RunPhase, type StepCounts } from "../../apis/report.ts";
import { generatedObject, putObject } from "../objects/edits.ts";
import { raiseEvent } from "../objects/events.ts";
import { isCancelled } from "../runs/gates.ts";
import type { PinReader } from "../runs/jobs.ts";
import { verdictOn } from "../runs/rollouts.ts";
import { isFinished, jobId, runId } from "../runs/run-records.ts";
import { stepEventsOf } from "../runs/step-events.ts";
import { successorOf } from "../runs/successors.ts";
import type { Cache } from "../state/cache.ts";
import { splitId, type JobRecord, type ObjectRecord, type ResultRecord } from "../state/records.ts";
import { nameOf, type Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import type { Leadership } from "./controller.ts";

interface Ending {
  run: ObjectRecord;
  job: Row<JobRecord>;
  status: RunStatus;
}

/** Returns whether the run has ended. One that is taken back ends only after its revert. */
export async function conclude(
  leadership: Leadership,
  pins: PinReader,
  { run, job, status }: Ending,
): Promise<boolean> {
  const { state } = leadership;
  const { cache } = state;
  const { namespace, name } = splitId(job.id);
  const gate = cache.gates.get(job.id);
  const final = { ...status, ...tallyOf(cache, job), waitingFor: undefined, problem: gate?.stop };

  if (status.revertedBy !== undefined) {
    const revert = { namespace, name: status.revertedBy };
    if (cache.objects.row(runId(jobId(revert))) && !isFinished(cache, revert)) return false;
    await end(leadership, run, { ...final, phase: "failed" });
    return true;
  }

  const verdict = await verdictOn(state, pins, job, specIn(Run, run));
  const results = cache.results.inGroup(job.id);
  const nodes = results.filter(({ value }) => mayHaveChanged(value)).map(({ id }) => nameOf(id));
  if (gate?.stop?.code === "Halted" && job.value.revertsOnFailure && nodes.length > 0) {
    const { taskBook } = job.value;
    const stem = { kind: Run.name, namespace, name: `${taskBook}-revert` };
    const revert = generatedObject(cache, stem, {
      taskBook,
      reason: "halted",
      reverts: name,
      nodes,
    });
    const reverting = { ...final, revertedBy: revert.metadata.name };
    const creation = await putObject(state, revert);
    await leadership.setStatus(runId(job.id), reverting, [...verdict, creation]);
    return false;
  }

  const phase = isCancelled(gate)
    ? "cancelled"
    : phaseOf(
        job.value,
        results.map(({ value }) => value),
      );
  const next = phase === "succeeded" ? successorOf(cache, run) : undefined;
  if (next) verdict.push(await putObject(state, next));
  await end(leadership, run, { ...final, phase, next: next?.metadata.name }, verdict);
  return true;
}

/** A node that was given up on may report after all. The run's phase stands. */
export async function recount(
  leadership: Leadership,
  job: Row<JobRecord>,
  status: RunStatus,
): Promise<void> {
  if (status.nodes.unreachable === 0) return;
  await leadership.setStatus(runId(job.id), { ...status, ...tallyOf(leadership.state.cache, job) });
}

export async function end(
  leadership: Leadership,
  run: ObjectRecord,
  status: RunStatus,
  also: Operation[] = [],
): Promise<void> {
  const { namespace, name } = referenceTo(run);
  const { succeeded, targeted } = status.nodes;
  const event = raiseEvent(leadership.state.cache, namespace, {
    type: `run/${status.phase}`,
    summary: `${name} ${status.phase}; ${succeeded} of ${targeted} nodes succeeded`,
    data: { run: name, taskBook: specIn(Run, run).taskBook },
    labels: run.metadata.labels,
  });
  const ended = { ...status, endedAt: new Date().toISOString() };
  const id = jobId({ namespace, name });
  const ofSteps = await stepEventsOf(leadership.state, id, specIn(Run, run).taskBook);
  await leadership.setStatus(runId(id), ended, [...ofSteps, event, ...also]);
}

function mayHaveChanged({ attempt, status, changed }: ResultRecord): boolean {
  return attempt !== undefined && (changed > 0 || status !== "succeeded");
}

/** Paused nodes catch up with a TaskBook later, so they do not fail a run that has done the others. */
function phaseOf({ isInline }: JobRecord, results: ResultRecord[]): RunPhase {
  const due = results.filter(
    ({ problem, attempt }) =>
      attempt !== undefined || isInline === true || problem?.code !== "Paused",
  );
  const isAllPaused = due.length === 0 && results.length > 0;
  return !isAllPaused && due.every(({ status }) => status === "succeeded") ? "succeeded" : "failed";
}

function tallyOf(cache: Cache, job: Row<JobRecord>): Pick<RunStatus, "nodes" | "steps"> {
  const results = cache.results.inGroup(job.id).map(({ value }) => value);
  const count = (wanted: string): number => results.filter((one) => one.status === wanted).length;
  const nodes = {
    targeted: job.value.nodes.length,
    succeeded: count("succeeded"),
    failed: count("failed"),
    unreachable: count("unreachable"),
    untouched: count("untouched") || undefined,
  };
  return { nodes, steps: sumOf(results) };
}

function sumOf(results: StepCounts[]): StepCounts {
  const sum = noSteps();
  for (const [status, count] of results.flatMap((result) => Object.entries(countsOf(result)))) {
    sum[status as keyof StepCounts] += count;
  }
  return sum;
}
