import { Run, type RunStatus } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { hasCode, type ProblemData } from "../../apis/problem.ts";
import { noSteps } from "../../apis/report.ts";
import { provenanceOf } from "../git/provenance.ts";
import { ruleOn, type Ruling } from "../runs/gatekeeping.ts";
import { batchesOf, isAdmitted } from "../runs/gates.ts";
import { PinReader } from "../runs/jobs.ts";
import { jobId, runId, runStatus, unfinishedNodes } from "../runs/run-records.ts";
import { jobOfRun } from "../runs/starting.ts";
import { windowLeftMs } from "../runs/window.ts";
import { referenceOf, splitId, type JobRecord, type ObjectRecord } from "../state/records.ts";
import type { Row } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";
import { isListening } from "./jobs.ts";
import { onResults } from "./pacing.ts";
import { conclude, end, recount } from "./run-endings.ts";

const DISMISSED_AT_ONCE = 50;
/** What a run waits for has deadlines of its own. This one is the last resort. */
const LONGEST_WAIT_MS = 24 * 3_600_000;

/** Starts each new Run, lets its nodes in, and ends it once they all have. Keys are job ids. */
export function runsController(leadership: Leadership): Controller {
  const { state } = leadership;
  const { cache } = state;
  const pins = new PinReader(state.blobs);
  /** The runs that wait for something other than their own nodes, and since when. */
  const waiting = new Map<string, number>();

  return {
    name: "runs",
    keys: () =>
      cache.objects
        .rows(`${Run.name}/`)
        .sort((a, b) => a.createRevision - b.createRevision)
        .map(({ id }) => jobId(referenceOf(id))),
    watch: (enqueue) => [
      cache.objects.subscribe((id) => {
        if (referenceOf(id).kind === Run.name) enqueue(jobId(referenceOf(id)));
      }),
      cache.jobs.subscribe(enqueue),
      cache.gates.subscribe(enqueue),
      onResults(state, enqueue),
      cache.changed.subscribe(() => waiting.forEach((_, id) => enqueue(id))),
      leadership.gossip.subscribe(() => waiting.forEach((_, id) => enqueue(id))),
    ],
    reconcile: async (id) => {
      const since = waiting.get(id) ?? performance.now();
      const run = cache.objects.get(runId(id));
      const status = runStatus(cache, splitId(id));
      const job = cache.jobs.row(id);
      let isWaiting = false;
      if (run && !status) await start(leadership, pins, id, run);
      else if (run && job && status?.phase === "running") {
        const ruling = rulingFor(leadership, job, performance.now() - since > LONGEST_WAIT_MS);
        const isDone = !(await enforce(leadership, job, status, ruling));
        isWaiting = ruling.waitingFor !== undefined;
        if (isDone && unfinishedNodes(cache, job).length === 0) {
          isWaiting = !(await conclude(leadership, pins, { run, job, status }));
        }
      } else if (job && status) await recount(leadership, job, status);

      if (isWaiting) waiting.set(id, since);
      else waiting.delete(id);
      const leftMs = job && status?.phase === "running" ? windowLeftMs(job.value) : Infinity;
      return leftMs >= 0 && leftMs < Infinity ? leftMs + 1 : undefined;
    },
  };
}

async function start(
  leadership: Leadership,
  pins: PinReader,
  id: string,
  run: ObjectRecord,
): Promise<void> {
  const { state } = leadership;
  const { cache, world } = state;
  const { taskBook, steps, reverts, retries } = specIn(Run, run);
  const isStored = !steps && reverts === undefined && retries === undefined;
  const stored = isStored ? world.find(TaskBook, splitId(id).namespace, taskBook) : undefined;
  const guards = [cache.objects.unchanged(runId(id)), cache.statuses.unchanged(runId(id))];
  const earlier = runStatus(cache, { ...splitId(id), name: reverts ?? retries ?? "" });
  const status: RunStatus = {
    phase: "running",
    taskBookGeneration: stored?.metadata.generation ?? earlier?.taskBookGeneration,
    ...provenanceOf(state, run),
    startedAt: new Date().toISOString(),
    nodes: { targeted: 0, succeeded: 0, failed: 0, unreachable: 0 },
  };

  let job: JobRecord;
  try {
    job = await jobOfRun(state, pins, run);
  } catch (error) {
    if (!hasCode(error, "NotFound", "Refused")) throw error;
    return end(leadership, run, { ...status, phase: "failed", problem: error.toData() });
  }
  status.nodes.targeted = job.nodes.length;

  // Most runs are open to all their nodes from this first write, and never have a gate.
  const shut = cache.gates.get(id) ?? { opened: 0 };
  const ruling = ruleOn(state, { id, value: job, createRevision: Infinity }, shut, (node) =>
    isListening(leadership, node),
  );
  const gate = ruling.dismissals.size > 0 ? shut : ruling.gate;
  const isOpen = gate.opened === batchesOf(job).length && !gate.held && !gate.stop;
  await leadership.write(
    [...guards, cache.gates.unchanged(id)],
    [
      cache.jobs.put(id, job),
      cache.statuses.put(runId(id), status),
      ...(isOpen ? [] : [cache.gates.put(id, gate)]),
    ],
  );
}

function rulingFor(leadership: Leadership, job: Row<JobRecord>, isOverdue: boolean): Ruling {
  const { state } = leadership;
  const { cache } = state;
  const gate = cache.gates.get(job.id) ?? { opened: batchesOf(job.value).length };
  const ruling = ruleOn(state, job, gate, (node) => isListening(leadership, node));
  if (!isOverdue || ruling.waitingFor === undefined) return ruling;
  const stop: ProblemData = {
    code: "Halted",
    message: `the run halted after a day of waiting for ${ruling.waitingFor}`,
    remedy: `Go on with "tend retry ${splitId(job.id).name}".`,
  };
  const shutOut = unfinishedNodes(cache, job).filter((node) => !isAdmitted(cache, job.id, node));
  return { gate: { ...gate, stop }, dismissals: new Map(shutOut.map((node) => [node, stop])) };
}

/** Returns whether it has written anything, after which the run is looked at again. */
async function enforce(
  leadership: Leadership,
  { id, value: job }: Row<JobRecord>,
  status: RunStatus,
  { gate, dismissals, waitingFor }: Ruling,
): Promise<boolean> {
  const { results, gates, statuses } = leadership.state.cache;
  const guards = [gates.unchanged(id)];
  const before = gates.get(id) ?? { opened: batchesOf(job).length };
  if (dismissals.size > 0) {
    const rows = [...dismissals].slice(0, DISMISSED_AT_ONCE).map(([node, problem]) => ({
      row: `${id}/${node}`,
      result: { status: "untouched", ...noSteps(), problem } as const,
    }));
    await leadership.write(
      [...guards, ...rows.map(({ row }) => results.unchanged(row))],
      rows.map(({ row, result }) => results.put(row, result)),
    );
    return true;
  }

  const batches = job.batches && { all: job.batches.length, opened: gate.opened };
  const next = { ...status, batches, waitingFor };
  if (JSON.stringify(gate) === JSON.stringify(before)) {
    await leadership.setStatus(runId(id), next);
    return false;
  }
  await leadership.write(guards, [gates.put(id, gate), statuses.put(runId(id), next)]);
  return true;
}
