// Decides which of a run's nodes start next. A batch is opened only when nothing that it would wait
// for could be waiting for it, which is what keeps runs from deadlocking one another.
import { referenceTo } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { someOf } from "../coordination/petition.ts";
import { holdsOn, slotsIn } from "../coordination/slots.ts";
import { splitId, type GateRecord, type JobRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf, type Row } from "../state/table.ts";
import { Dependencies, type Obstacle, type Reach } from "./dependencies.ts";
import { batchesOf, isAdmitted } from "./gates.ts";
import { pauseOfBook, pauseOfNode } from "./pauses.ts";
import { hasNodeEnded, isFinished, jobId } from "./run-records.ts";
import { closedWindow } from "./window.ts";

/** A node that was left out for one of these says nothing against the revision. */
const EXCUSES: unknown[] = ["Paused", "Expired", "LeftOut"];

type Job = Pick<Row<JobRecord>, "id" | "value" | "createRevision">;

export interface Ruling {
  gate: GateRecord;
  /** The nodes that it leaves untouched. These must be written before the gate. */
  dismissals: Map<string, ProblemData>;
  waitingFor?: string;
}

export function ruleOn(state: State, job: Job, gate: GateRecord, isListening: Reach): Ruling {
  const { cache } = state;
  const { id, value } = job;
  const dependencies = new Dependencies(state, splitId(id).namespace, isListening);
  const isUnstarted = (node: string): boolean => !cache.results.row(`${id}/${node}`);
  const dismissing = (problem: ProblemData): Ruling => ({
    gate,
    dismissals: new Map(value.nodes.filter(isUnstarted).map((node) => [node, problem])),
  });
  if (gate.stop) return dismissing(gate.stop);
  const closed = closedWindow(value);
  if (closed && value.nodes.some(isUnstarted)) return dismissing(closed);

  const batches = batchesOf(value);
  if (batches[gate.opened - 1]?.some((node) => !hasNodeEnded(cache, id, node))) {
    return admitting(state, job, dependencies, {
      nodes: gate.held?.filter(isUnstarted) ?? [],
      opened: gate.opened,
    });
  }
  const stop = gate.opened > 0 ? reasonToHalt(state, job, gate) : undefined;
  if (stop) return { gate: { opened: gate.opened, stop }, dismissals: new Map() };
  const next = batches[gate.opened]?.filter(isUnstarted);
  if (!next) return { gate, dismissals: new Map() };

  // Pausing a TaskBook and then reverting it is how a bad rollout is stopped by hand.
  const isExempt = value.isInline === true || value.reverts !== undefined;
  const pause = isExempt ? undefined : pauseOfBook(cache, bookOf(job));
  if (pause && gate.opened === 0) return dismissing(pause);
  if (pause) return { gate, dismissals: new Map(), waitingFor: "the TaskBook to be resumed" };

  const ruling = admitting(state, job, dependencies, { nodes: next, opened: gate.opened + 1 });
  if (!value.isGang) return ruling;
  const waitingFor = ruling.waitingFor ?? rivalGangOf(state, job, next);
  return waitingFor === undefined ? ruling : { ...ruling, gate, waitingFor };
}

function admitting(
  state: State,
  job: Job,
  dependencies: Dependencies,
  { nodes, opened }: { nodes: string[]; opened: number },
): Ruling {
  const elders = nodes.length > 0 ? eldersOf(state, job) : [];
  const dismissals = new Map<string, ProblemData>();
  const held: string[] = [];
  let waitingFor: string | undefined;

  const obstacleOn = (node: string): Obstacle | undefined => {
    const problem = pauseOfNode(state.cache, node);
    if (problem) return { problem };
    const elder = elders.find((it) => comesFirst(state, it, node, job.value));
    if (elder) return { waitingFor: `the earlier run ${nameOf(elder.id)}` };
    const { after = [], dependsOn = [] } = job.value;
    return dependencies.obstacleAfter(after, node) ?? dependencies.obstacleTo(dependsOn, node);
  };
  for (const node of nodes) {
    const obstacle = obstacleOn(node);
    if (obstacle && "problem" in obstacle) dismissals.set(node, obstacle.problem);
    else if (obstacle) {
      held.push(node);
      waitingFor ??= obstacle.waitingFor;
    }
  }
  return { gate: { opened, held: held.length > 0 ? held : undefined }, dismissals, waitingFor };
}

/**
 * A node takes the jobs that are open to it in order, so only one that is not would come too late.
 * So would the revert that a run may end with, which in turn waits for no run but that one.
 */
function comesFirst(
  { cache }: State,
  { id, value }: Job,
  node: string,
  { reverts }: JobRecord,
): boolean {
  if (reverts !== undefined && reverts !== nameOf(id)) return false;
  if (!value.nodes.includes(node)) return false;
  if (value.revertsOnFailure && reverts === undefined) return true;
  return !isAdmitted(cache, id, node) && !hasNodeEnded(cache, id, node);
}

function bookOf({ id, value }: Job): string {
  return `${splitId(id).namespace}/${value.taskBook}`;
}

/** The earlier runs of its TaskBook that are still going. */
function eldersOf({ cache, runsByTaskBook }: State, job: Job): Job[] {
  if (job.value.isInline) return [];
  return runsByTaskBook
    .rows(bookOf(job))
    .map(({ value }) => referenceTo(value))
    .filter((run) => !isFinished(cache, run))
    .flatMap((run) => cache.jobs.row(jobId(run)) ?? [])
    .filter(({ createRevision, value }) => createRevision < job.createRevision && !value.isInline);
}

/** Two batches that each had some of the other's nodes would wait for each other at their barriers. */
function rivalGangOf({ cache }: State, job: Job, nodes: string[]): string | undefined {
  const rival = cache.jobs
    .rows()
    .filter(({ id, value }) => value.isGang && id !== job.id && !isFinished(cache, splitId(id)))
    .find(({ id }) =>
      nodes.some((it) => isAdmitted(cache, id, it) && !hasNodeEnded(cache, id, it)),
    );
  return rival && `its nodes to finish ${nameOf(rival.id)}`;
}

function reasonToHalt({ cache }: State, job: Job, gate: GateRecord): ProblemData | undefined {
  const { id, value } = job;
  const failed = cache.results
    .inGroup(id)
    .filter(({ value: { status, problem } }) =>
      status === "untouched" ? !EXCUSES.includes(problem?.code) : status !== "succeeded",
    )
    .map((row) => nameOf(row.id))
    .sort();
  const remedy = `Put that right, then apply again, or go on with "tend retry ${nameOf(id)}".`;
  if (value.maxFailures !== undefined) {
    if (failed.length <= value.maxFailures) return undefined;
    const message = `the rollout halted after failing on ${someOf(failed)}, as "maxFailures" allows ${value.maxFailures}`;
    return { code: "Halted", message, remedy };
  }

  // The rest would queue for its slot, and take this revision once a later one had mended it.
  const slots = slotsIn(cache);
  const holders = failed.filter((node) => holdsOn(slots, node)[bookOf(job)]);
  if (holders.length === 0 || gate.opened === batchesOf(value).length) return undefined;
  const message = `the run halted, as ${someOf(holders)} failed while disrupted and holds a slot`;
  return { code: "Halted", message, remedy };
}
