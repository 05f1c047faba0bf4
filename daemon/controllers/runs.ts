import type { SpecOf } from "../../apis/kinds/kind.ts";
import { Run, type RunStatus } from "../../apis/kinds/run.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { countsOf, noSteps, type StepCounts } from "../../apis/report.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { selectsByTags } from "../../engine/job.ts";
import { notFound } from "../objects/admission.ts";
import { raiseEvent } from "../objects/events.ts";
import { notHeldOff } from "../runs/assignments.ts";
import { pinJob, targetsOf } from "../runs/jobs.ts";
import {
  hasNodeEnded,
  jobId,
  runId,
  runStatus,
  splitId,
  unfinishedNodes,
} from "../runs/run-records.ts";
import { referenceOf, type JobRecord, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { groupOf } from "../state/table.ts";
import { specIn, type World } from "../state/world.ts";
import type { Controller, Leadership } from "./controller.ts";

/** Starts each new Run, and ends it once all of its nodes have. Keys are job ids. */
export function runsController(leadership: Leadership): Controller {
  const { cache } = leadership.state;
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
      cache.results.subscribe((id) => enqueue(groupOf(id))),
    ],
    reconcile: async (id) => {
      const run = cache.objects.get(runId(id));
      const status = runStatus(cache, splitId(id));
      if (run && !status) await start(leadership, id, run);
      if (run && status?.phase === "running") await endIfDone(leadership, id, run, status);
      return undefined;
    },
  };
}

async function start(leadership: Leadership, id: string, run: ObjectRecord): Promise<void> {
  const { state } = leadership;
  const { cache, world } = state;
  const { namespace } = splitId(id);
  const spec = specIn(Run, run);
  // `world` is always as some change set left it, so a run never pins half of one.
  const guards = [cache.objects.unchanged(runId(id)), cache.statuses.unchanged(runId(id))];
  const { kind, name } =
    spec.reverts === undefined
      ? { kind: TaskBook, name: spec.taskBook }
      : { kind: Run, name: spec.reverts };
  const taskBook = kind === TaskBook ? world.find(TaskBook, namespace, name) : undefined;
  const job = taskBook
    ? await jobOfRun(state, world, taskBook, spec)
    : jobOfRevert(state, namespace, spec);
  const status: RunStatus = {
    phase: "running",
    taskBookGeneration: taskBook?.metadata.generation,
    startedAt: new Date().toISOString(),
    nodes: { targeted: job?.nodes.length ?? 0, succeeded: 0, failed: 0, unreachable: 0 },
  };
  if (!job) {
    const problem = notFound({ kind: kind.name, namespace, name }, []).toData();
    return end(leadership, id, run, { ...status, phase: "failed", problem });
  }
  await leadership.write(guards, [cache.jobs.put(id, job), cache.statuses.put(runId(id), status)]);
}

function jobOfRun(
  state: State,
  world: World,
  taskBook: ObjectRecord,
  { nodes: only, vars, tags, skipTags, reason }: SpecOf<typeof Run>,
): Promise<JobRecord> {
  const isAsked = reason === "asked";
  const nodes = targetsOf(world, taskBook).filter((node) => only?.includes(node) ?? true);
  return pinJob(state, world, taskBook, {
    isPlan: false,
    nodes: isAsked ? nodes : notHeldOff(state.cache, world, taskBook, nodes),
    vars: vars && encodeValue(vars),
    tags,
    skipTags,
    isAsked: isAsked || undefined,
    isAside: (isAsked && selectsByTags({ tags, skipTags })) || undefined,
  });
}

/** It goes to the nodes that had started the run, whether or not the TaskBook still targets them. */
function jobOfRevert(
  { cache }: State,
  namespace: string,
  { reverts, nodes: only }: SpecOf<typeof Run>,
): JobRecord | undefined {
  const id = jobId({ namespace, name: reverts ?? "" });
  const reverted = cache.jobs.get(id);
  // One that has yet to start it does its jobs in order, and so comes to the revert after it.
  const hasPart = (node: string): boolean =>
    !hasNodeEnded(cache, id, node) || cache.results.get(`${id}/${node}`)?.attempt !== undefined;
  const nodes = reverted?.nodes.filter((node) => (only?.includes(node) ?? true) && hasPart(node));
  return reverted && { ...reverted, nodes: nodes ?? [], reverts, isAside: true };
}

async function endIfDone(
  leadership: Leadership,
  id: string,
  run: ObjectRecord,
  status: RunStatus,
): Promise<void> {
  const { cache } = leadership.state;
  const job = cache.jobs.row(id);
  if (!job || unfinishedNodes(cache, job).length > 0) return;

  const results = cache.results.inGroup(id).map(({ value }) => value);
  const count = (wanted: string): number => results.filter((one) => one.status === wanted).length;
  const nodes = {
    targeted: job.value.nodes.length,
    succeeded: count("succeeded"),
    failed: count("failed"),
    unreachable: count("unreachable"),
  };
  const phase = nodes.succeeded === nodes.targeted ? "succeeded" : "failed";
  await end(leadership, id, run, { ...status, phase, nodes, steps: sumOf(results) });
}

async function end(
  leadership: Leadership,
  id: string,
  run: ObjectRecord,
  status: RunStatus,
): Promise<void> {
  const { namespace, name } = splitId(id);
  const { succeeded, targeted } = status.nodes;
  const event = raiseEvent(leadership.state.cache, namespace, {
    type: `run/${status.phase}`,
    summary: `${name} ${status.phase}; ${succeeded} of ${targeted} nodes succeeded`,
    data: { run: name, taskBook: specIn(Run, run).taskBook },
  });
  await leadership.setStatus(runId(id), { ...status, endedAt: new Date().toISOString() }, [event]);
}

function sumOf(results: StepCounts[]): StepCounts {
  const sum = noSteps();
  for (const [status, count] of results.flatMap((result) => Object.entries(countsOf(result)))) {
    sum[status as keyof StepCounts] += count;
  }
  return sum;
}
