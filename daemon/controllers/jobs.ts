import { Node } from "../../apis/kinds/node.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { noSteps } from "../../apis/report.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { removeJob } from "../objects/edits.ts";
import { frontOf, isAdmitted } from "../runs/gates.ts";
import { pauseOfBook } from "../runs/pauses.ts";
import { unfinishedNodes } from "../runs/run-records.ts";
import { splitId, type JobRecord } from "../state/records.ts";
import type { Row } from "../state/table.ts";
import type { Controller, Leadership } from "./controller.ts";
import { onResults } from "./pacing.ts";

const CHECK_EVERY_MS = 500;
/** Long enough for a CLI to fail over and read the plan from another peer. */
const PLAN_KEPT_MS = 120_000;
/** What a node that is dead is given to come back, where its absence would halt others. */
const RESTART_GRACE_MS = 20_000;

/** Gives up on nodes that a job cannot reach, and forgets old plans. Keys are job ids. */
export function jobsController(leadership: Leadership): Controller {
  const { state } = leadership;
  const { cache } = state;
  /** For each job, since when each of its nodes has been quiet. */
  const silences = new Map<string, Map<string, number>>();
  const planEndings = new Map<string, number>();
  const { revision: termStart } = cache;

  async function giveUpOnAbsent(job: Row<JobRecord>, nodes: string[]): Promise<void> {
    const { id, value, createRevision } = job;
    const before = silences.get(id);
    const quiet = nodes.filter((node) => !isListening(leadership, node));
    const since = new Map(quiet.map((node) => [node, before?.get(node) ?? performance.now()]));
    silences.set(id, since);
    if (since.size === 0) return;

    const isPaused = pauseOfBook(cache, `${splitId(id).namespace}/${value.taskBook}`) !== undefined;
    const front = new Set(isPaused ? [] : frontOf(cache, id, value));
    // After a failover, the peers that have just restarted may still be taken for dead.
    const isPatient =
      value.batches !== undefined || value.isGang === true || createRevision <= termStart;
    for (const [node, start] of since) {
      const resultId = `${id}/${node}`;
      const claim = cache.results.get(resultId);
      const isItsTurn = claim
        ? claim.status === "running"
        : front.has(node) || isAdmitted(cache, id, node);
      if (!isItsTurn || Date.parse(claim?.awayUntil ?? "") > Date.now()) continue;
      const quietMs = performance.now() - start;
      const problem = absenceOf(leadership, node, { hasStarted: !!claim, isPatient, quietMs });
      if (!problem) continue;
      const result = { ...(claim ?? noSteps()), status: "unreachable", problem } as const;
      await leadership.write(
        [cache.jobs.unchanged(id), cache.results.unchanged(resultId)],
        [cache.results.put(resultId, result)],
      );
    }
  }

  async function expirePlan(id: string): Promise<number | undefined> {
    const endedAt = planEndings.get(id) ?? performance.now();
    planEndings.set(id, endedAt);
    const remainingMs = endedAt + PLAN_KEPT_MS - performance.now();
    if (remainingMs > 0) return remainingMs;
    await leadership.write([], removeJob(cache, id));
    planEndings.delete(id);
    return undefined;
  }

  return {
    name: "jobs",
    keys: () => cache.jobs.rows().map(({ id }) => id),
    watch: (enqueue) => [cache.jobs.subscribe(enqueue), onResults(state, enqueue)],
    reconcile: async (id) => {
      const job = cache.jobs.row(id);
      const awaited = job ? unfinishedNodes(cache, job) : [];
      if (job && awaited.length > 0) {
        await giveUpOnAbsent(job, awaited);
        return CHECK_EVERY_MS;
      }
      silences.delete(id);
      return job?.value.isPlan ? expirePlan(id) : undefined;
    },
  };
}

/** Whether gossip says that a node is up, and its agent in touch with a control peer. */
export function isListening(
  { gossip, state }: Pick<Leadership, "gossip" | "state">,
  node: string,
): boolean {
  const member = state.cache.nodes.row(node) && gossip.member(node);
  return member?.health === "alive" && member.parts["agent"] !== false;
}

/** A node that has not started is given up soon when it is dead. One that has gets longer. */
function absenceOf(
  { gossip, state }: Leadership,
  node: string,
  { hasStarted, isPatient, quietMs }: { hasStarted: boolean; isPatient: boolean; quietMs: number },
): ProblemData | undefined {
  const { unreachableAfter } = state.world.settings.runs;
  const health = gossip.member(node)?.health;
  const problem = (message: string, remedy: string): ProblemData => ({
    code: "Unreachable",
    message,
    remedy,
  });

  if (!state.world.find(Node, "", node)) {
    return problem(`${node} was removed from the cluster`, "Nothing needs doing.");
  }
  const isOverdue = quietMs >= unreachableAfter;
  const silence = `has been out of touch for ${formatDuration(unreachableAfter)}`;
  if (hasStarted) {
    const message = `${node} ${silence} in mid-run, so how far it got is unknown`;
    return isOverdue
      ? problem(message, "Look at the host. It goes on when its daemon is back.")
      : undefined;
  }

  const remedy = "Start its daemon. It then runs the continuous TaskBooks whose inputs changed.";
  if (isPatient && !isOverdue && quietMs < RESTART_GRACE_MS) return undefined;
  if (health === "dead" || health === "left") {
    return problem(`${node} ${health === "dead" ? "is dead" : "has left"}`, remedy);
  }
  if (!health && !state.cache.nodes.row(node)) return problem(`${node} has never run`, remedy);
  return isOverdue ? problem(`${node} ${silence}`, remedy) : undefined;
}
