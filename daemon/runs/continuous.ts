// Which nodes a continuous TaskBook is run on without being asked.
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { idOfBook, notHeldOff } from "./assignments.ts";
import { Dependencies, type Reach } from "./dependencies.ts";
import { forerunnersIn } from "./forerunners.ts";
import { isOwed } from "./gates.ts";
import type { PinReader } from "./jobs.ts";
import { pauseOfBook, pauseOfNode } from "./pauses.ts";
import { haltOf, missing, settledOf } from "./rollouts.ts";
import { isFinished, jobId } from "./run-records.ts";

export interface Due {
  nodes: string[];
  reason: "inputsChanged" | "caughtUp" | "halted";
  reverts?: string;
  /** Why the first of the others is left alone. */
  obstacle?: string;
}

/** `stale` are the nodes that can be reached, and do not have its present revision. */
export async function dueAmong(
  state: State,
  pins: PinReader,
  taskBook: ObjectRecord,
  { stale, isListening }: { stale: string[]; isListening: Reach },
): Promise<Due> {
  const { cache, world } = state;
  const { mode, dependsOn = [] } = specIn(TaskBook, taskBook);
  const id = idOfBook(taskBook);
  if (
    stale.length === 0 ||
    mode !== "continuous" ||
    pauseOfBook(cache, id) ||
    isRollingOut(state, id)
  ) {
    return { nodes: [], reason: "inputsChanged" };
  }

  const dependencies = new Dependencies(state, referenceTo(taskBook).namespace, isListening);
  const forerunners = forerunnersIn(world, taskBook);
  const obstacleOn = (node: string): string | undefined => {
    const last = cache.applied.get(`${id}/${node}`)?.job;
    // It resumes that run first. A new one could repeat what that has done.
    if (last !== undefined && isOwed(cache, last, node)) return `it has yet to report on ${last}`;
    const before = dependencies.obstacleAfter(forerunners, node);
    // Were a run made for each node as it falls behind, `once` and `serial` would see only that one.
    if (before && "waitingFor" in before) return `it waits for ${before.waitingFor}`;
    const unmet = before ?? dependencies.obstacleTo(dependsOn, node);
    return (pauseOfNode(cache, node) ?? (unmet && "problem" in unmet ? unmet.problem : undefined))
      ?.message;
  };
  const obstacles = stale.map((node) => ({ node, text: obstacleOn(node) }));
  const free = obstacles.filter(({ text }) => text === undefined).map(({ node }) => node);
  const first = obstacles.find(({ text }) => text !== undefined);
  const obstacle = first && `${first.node}: ${first.text}`;

  if (haltOf(state, taskBook) === undefined) {
    return { nodes: notHeldOff(cache, world, taskBook, free), reason: "inputsChanged", obstacle };
  }
  const settled = await settledOf(state, pins, taskBook);
  const nodes = settled ? missing(state, taskBook, settled, free) : [];
  return { nodes, reason: "caughtUp", obstacle };
}

/** The nodes that the revert of a halted run could not reach, and that are back. */
export function unreverted(
  state: State,
  taskBook: ObjectRecord,
  listening: string[],
): Due | undefined {
  const { cache } = state;
  const reverts = haltOf(state, taskBook);
  if (reverts === undefined) return undefined;
  const { namespace, name } = referenceTo(taskBook);
  const jobs = cache.jobs
    .inGroup(namespace)
    .filter(({ value }) => value.taskBook === name && !value.isPlan && !value.isInline)
    .sort((a, b) => b.createRevision - a.createRevision);
  if (!jobs.some(({ value }) => value.reverts === reverts)) return undefined;

  const nodes = listening.filter((node) => {
    const last = jobs.find(({ value }) => value.nodes.includes(node));
    const result =
      last?.value.reverts === reverts ? cache.results.get(`${last.id}/${node}`) : undefined;
    return result?.status === "unreachable" && !result.attempt && !pauseOfNode(cache, node);
  });
  const isKept = cache.jobs.row(jobId({ namespace, name: reverts })) !== undefined;
  return isKept && nodes.length > 0 ? { nodes, reason: "halted", reverts } : undefined;
}

/**
 * Until a rollout has ended, nobody knows whether its revision may go any further. A second run
 * would also have turns of its own in a serial step.
 */
function isRollingOut({ cache, runsByTaskBook }: State, taskBook: string): boolean {
  return runsByTaskBook.rows(taskBook).some(({ value }) => {
    const run = referenceTo(value);
    const job = isFinished(cache, run) ? undefined : cache.jobs.get(jobId(run));
    if (!job || job.isInline) return false;
    const isStaged =
      job.batches !== undefined || job.maxFailures !== undefined || job.isGang === true;
    return isStaged || cache.gates.get(jobId(run))?.stop !== undefined;
  });
}
