import type { MessageInitShape } from "@bufbuild/protobuf";
import type { ProgressReport } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import type { FollowResponseSchema } from "../../apis/generated/tend/v1alpha/runs_pb.ts";
import { Run, type RunStatus } from "../../apis/kinds/run.ts";
import { hasEnded, noSteps, type RunPhase } from "../../apis/report.ts";
import { nodeReportToMessage, type NodeReportMessage } from "../../apis/rpc/reports.ts";
import { Notifier } from "../../apis/waiting.ts";
import { notFound } from "../objects/admission.ts";
import { restMsOf } from "../state/crowding.ts";
import { splitId, type ResultRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { ProgressHub } from "./progress.ts";
import { isFinished, runId, runStatus, unfinishedNodes } from "./run-records.ts";
import { timingOf } from "./timing.ts";

const NODES_PER_RESPONSE = 16;
/** How soon an idle stream notices that this peer has been cut off. */
const IDLE_CHECK_MS = 1000;
/** News is gathered for this long after each response, unless the run ends. */
const GATHER_MS = 80;

type Update = MessageInitShape<typeof FollowResponseSchema>;

interface Overview extends Pick<
  RunStatus,
  "problem" | "waitingFor" | "revertedBy" | "next" | "batches"
> {
  taskBook: string;
  status: RunPhase;
}

interface NodeState {
  node: string;
  result: ResultRecord | undefined;
  /** Its latest progress, unless it has ended. */
  live: ProgressReport | undefined;
}

/** Yields how a run or a plan stands, then each change, until it has ended. */
export async function* followJob(
  state: State,
  hub: ProgressHub,
  { id, once }: { id: string; once?: boolean },
  signal: AbortSignal,
): AsyncGenerator<Update> {
  const { cache } = state;
  const progress = new Map<string, ProgressReport>();
  const sent = new Map<string, NodeState>();
  const woken = new Notifier();
  let sentOverview = "";
  let wakeUps = 0;
  const wake = (): void => {
    wakeUps += 1;
    woken.notify();
  };
  const stateOf = (node: string): NodeState => {
    const result = cache.results.get(`${id}/${node}`);
    const isDone = result && hasEnded(result.status);
    return { node, result, live: isDone ? undefined : progress.get(node) };
  };
  const isNews = ({ node, result, live }: NodeState): boolean =>
    !sent.has(node) || sent.get(node)?.result !== result || sent.get(node)?.live !== live;
  const isOver = (): boolean => {
    const job = cache.jobs.row(id);
    return job?.value.isPlan
      ? unfinishedNodes(cache, job).length === 0
      : isFinished(cache, splitId(id));
  };

  if (once || !cache.jobs.row(id)) await state.sync();
  hub.everywhere(id, state.world.controlPeers, signal, (report) => {
    progress.set(report.node, report);
    wake();
  });
  const wakeFor =
    (own: string) =>
    (changed: string): void => {
      if (changed === own || changed.startsWith(`${own}/`)) wake();
    };
  const subscriptions = [
    cache.statuses.subscribe(wakeFor(runId(id))),
    cache.jobs.subscribe(wakeFor(id)),
    cache.results.subscribe(wakeFor(id)),
  ];
  try {
    while (!signal.aborted) {
      const seen = wakeUps;
      const overview = overviewOf(state, id);
      const news = (cache.jobs.get(id)?.nodes ?? []).map(stateOf).filter(isNews);
      if (news.length > 0 || JSON.stringify(overview) !== sentOverview)
        yield* updatesOf(state, overview, news);
      if (once || hasEnded(overview.status)) return;

      sentOverview = JSON.stringify(overview);
      for (const nodeState of news) sent.set(nodeState.node, nodeState);
      await woken.until(isOver, Math.max(GATHER_MS, restMsOf(cache)), signal);
      await woken.until(() => wakeUps > seen, IDLE_CHECK_MS, signal);
      state.throwIfCutOff();
    }
  } finally {
    for (const unsubscribe of subscriptions) unsubscribe();
  }
}

/** A few nodes at a time, as their reports can be large. Only the last says that the run ended. */
async function* updatesOf(
  state: State,
  overview: Overview,
  news: NodeState[],
): AsyncGenerator<Update> {
  const unsent = [...news];
  do {
    const reports = unsent
      .splice(0, NODES_PER_RESPONSE)
      .map(async (nodeState) => [nodeState.node, await reportOf(state, nodeState)] as const);
    const nodes = Object.fromEntries(await Promise.all(reports));
    yield { ...overview, status: unsent.length > 0 ? "running" : overview.status, nodes };
  } while (unsent.length > 0);
}

function overviewOf({ cache, world }: State, id: string): Overview {
  const run = cache.objects.get(runId(id));
  if (run) {
    const {
      phase: status = "pending",
      problem,
      waitingFor,
      revertedBy,
      next,
      batches,
    } = runStatus(cache, splitId(id)) ?? {};
    return {
      taskBook: specIn(Run, run).taskBook,
      status,
      problem,
      waitingFor,
      revertedBy,
      next,
      batches,
    };
  }

  const plan = cache.jobs.row(id);
  const reference = { kind: Run.name, ...splitId(id) };
  if (!plan) throw notFound(reference, world.list(Run, reference.namespace));
  const { taskBook } = plan.value;
  if (unfinishedNodes(cache, plan).length > 0) return { taskBook, status: "running" };
  const isSound = cache.results.inGroup(id).every(({ value }) => value.status === "succeeded");
  return { taskBook, status: isSound ? "succeeded" : "failed" };
}

async function reportOf({ blobs }: State, { result, live }: NodeState): Promise<NodeReportMessage> {
  if (live) return { status: "running", counts: live.counts, currentStep: live.step };
  if (!result) return { status: "pending", counts: noSteps() };
  const steps = result.steps === undefined ? "" : (await blobs.get(result.steps)).toString();
  return Object.assign(nodeReportToMessage(result, steps), timingOf(result));
}
