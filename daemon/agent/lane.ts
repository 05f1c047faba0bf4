import { randomUUID } from "node:crypto";
import {
  Agents,
  type Assignment,
  type PendingJob,
} from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { asProblem, messageOf, type ProblemData } from "../../apis/problem.ts";
import {
  countsOf,
  noSteps,
  type NodeReport,
  type Progress,
  type StepCounts,
} from "../../apis/report.ts";
import { nodeReportToMessage } from "../../apis/rpc/reports.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import type { Watchers } from "../../engine/beacons/witness.ts";
import type { Read } from "../../engine/job.ts";
import type { Log } from "../log.ts";
import type { ComputedWatcher } from "./computed-watch.ts";
import type { ContentFolder } from "./content-folder.ts";
import { seeOff } from "./departures.ts";
import type { Answers } from "./engine-messages.ts";
import type { EngineThread, FetchFacts } from "./engine-thread.ts";
import type { Floor, Yielding } from "./floor.ts";
import type { Herald } from "./herald.ts";
import type { Spokesman } from "./spokesman.ts";
import type { Steward } from "./steward.ts";
import type { Stragglers } from "./stragglers.ts";

/** How long a call is tried through an outage. A result that is not delivered is in the journal. */
const PATIENCE_MS = 600_000;
const RETRY_PAUSE_MS = 1000;
const IDLE_CHECK_MS = 3_600_000;

const CUT_OFF: ProblemData = {
  code: "StepFailed",
  message: "the run was cut off on this node before it had changed anything",
  remedy: "Run the TaskBook again.",
};

type Result = Pick<Answers["run"], "report"> & Partial<Answers["run"]>;

interface Signals {
  cancel: AbortSignal;
  stopping: AbortSignal;
}

export interface LaneParts {
  isForPlans: boolean;
  connection: Connection;
  engine: EngineThread;
  contents: ContentFolder;
  watcher: ComputedWatcher;
  steward: Steward;
  herald: Herald;
  watchers: Watchers;
  spokesman: Spokesman;
  stragglers: Stragglers;
  floor: Floor;
  fetchFactsFor(job: string): FetchFacts;
  /** Brings what the cluster knows of this node up to date. */
  describe(): Promise<void>;
  log: Log;
}

/** Does a node's jobs one at a time, oldest first. Runs have one lane, and plans another. */
export class Lane {
  private readonly parts: LaneParts;
  private readonly offered = new Notifier();
  private pending: string[] = [];
  private departures: string[] = [];
  private current: { job: string; cancellation: AbortController } | undefined;
  private latestProgress: { job: string; counts: StepCounts; step: string } | undefined;

  constructor(parts: LaneParts) {
    this.parts = parts;
  }

  /** Replaces the list of jobs that wait for this node. */
  offer(jobs: PendingJob[]): void {
    const { current } = this;
    this.pending = jobs.map(({ id }) => id);
    if (jobs.some(({ id, isCancelled }) => isCancelled && id === current?.job)) {
      current?.cancellation.abort();
    }
    this.offered.notify();
  }

  /** Replaces the list of TaskBooks that seem to have left. They are seen off between jobs. */
  offerDepartures(taskBooks: string[]): void {
    this.departures = taskBooks;
    this.offered.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const [job] = this.pending;
      if (job === undefined) {
        await this.idle(signal);
        continue;
      }
      try {
        this.current = { job, cancellation: new AbortController() };
        await this.work(job, { cancel: this.current.cancellation.signal, stopping: signal });
        this.pending = this.pending.filter((other) => other !== job);
      } catch (error) {
        const isStopping = (): boolean => signal.aborted;
        const text = isStopping() ? "a job is left to the next start" : "cannot get on with a job";
        this.parts.log.warn({ job, reason: messageOf(error) }, text);
        await pause(RETRY_PAUSE_MS, signal);
      }
    }
  }

  private async idle(signal: AbortSignal): Promise<void> {
    const hasJobs = (): boolean => this.pending.length > 0;
    await this.offered.until(() => hasJobs() || this.departures.length > 0, IDLE_CHECK_MS, signal);
    for (const taskBook of this.departures) {
      if (hasJobs() || signal.aborted) return;
      const hasLeft = await seeOff(taskBook, this.parts, signal).catch((error: unknown) => {
        this.parts.log.debug({ taskBook, reason: messageOf(error) }, "cannot see a TaskBook off");
      });
      if (hasLeft) this.departures = this.departures.filter((other) => other !== taskBook);
    }
    await this.offered.until(
      () => hasJobs() || this.departures.length === 0,
      RETRY_PAUSE_MS,
      signal,
    );
  }

  /** Safe to repeat: the engine goes on from its journal, or only reports what that says. */
  private async work(job: string, signals: Signals): Promise<void> {
    const { connection, stragglers, log } = this.parts;
    const claim = { job, attempt: randomUUID() };
    const { outcome } = await connection.call(Agents.method.claim, claim, PATIENCE_MS);
    if (outcome.case === undefined) return;

    const result: Result =
      outcome.case === "assignment"
        ? await this.execute(job, outcome.value, signals)
        : await this.recollect(outcome.value, CUT_OFF);
    const { report, reads } = result;
    if (report.unknown > 0 && !this.parts.isForPlans) await stragglers.end();
    const startWatching = this.keepWatch(job, result);
    // So that a run which follows this one sees a hostname or an address that this one changed.
    if (report.changed > 0 && !this.parts.isForPlans) await this.parts.describe();
    log.info({ job, status: report.status, ...countsOf(report) }, "finished a job");
    try {
      await this.deliver(job, report, reads);
    } catch (error) {
      // A report that is refused for what it holds must not keep the run open for ever.
      if (!asProblem(error).isBadInput) throw error;
      await this.deliver(job, failure(asProblem(error).toData()), reads);
    } finally {
      startWatching?.();
    }
  }

  private keepWatch(job: string, { inquiry, observations = [] }: Result): (() => void) | undefined {
    if (!inquiry) return undefined;
    const taskBook = `${inquiry.book.namespace}/${inquiry.book.name}`;
    return this.parts.watcher.keep({ job, taskBook, inquiry, observations });
  }

  private async deliver(job: string, report: NodeReport, reads: Read[] | undefined): Promise<void> {
    const message = nodeReportToMessage(report, JSON.stringify(report.steps));
    const result = { job, report: message, reads: reads && { names: reads } };
    await this.parts.connection.call(Agents.method.reportResult, result, PATIENCE_MS);
  }

  private async execute(
    job: string,
    { run, journalKey, taskBook, subject, inputs, stepTimeoutMs, isTriggered }: Assignment,
    { cancel, stopping }: Signals,
  ): Promise<Result> {
    const {
      connection,
      contents,
      engine,
      steward,
      spokesman,
      stragglers,
      isForPlans: isPlan,
    } = this.parts;
    const fetch = async (digest: string): Promise<Uint8Array> =>
      (await connection.call(Agents.method.fetch, { job, digest }, PATIENCE_MS)).content;
    const perform = (yielding?: Yielding): Promise<Result> =>
      engine.run(
        { run, journalKey, isPlan, taskBook, inputs, stepTimeoutMs, isTriggered },
        {
          onProgress: (progress) => this.sendProgress(job, progress),
          fetchFacts: this.parts.fetchFactsFor(job),
          ask: (plea) => spokesman.ask(plea, { job }, yielding),
          onProcess: isPlan ? undefined : (pid) => stragglers.note(pid),
          watchers: this.parts.watchers,
          cancel,
        },
      );
    try {
      return await contents.with(taskBook, fetch, () =>
        isPlan ? perform() : steward.standAside(subject, () => this.parts.floor.holding(perform)),
      );
    } catch (error) {
      // The next daemon resumes it.
      if (stopping.aborted && !isPlan) throw error;
      const problem = asProblem(error).toData();
      const result = await this.recollect(journalKey, problem);
      return { ...result, report: { ...result.report, status: "failed", problem } };
    }
  }

  /** What the journal knows of a run that did not come to a proper end. */
  private async recollect(journalKey: string, problem: ProblemData): Promise<Result> {
    try {
      return (await this.parts.engine.interrupted(journalKey)) ?? { report: failure(problem) };
    } catch (error) {
      return { report: failure(asProblem(error).toData()) };
    }
  }

  /** When the peer is slow, only the latest progress waits its turn. */
  private sendProgress(job: string, progress: Progress): void {
    const isSending = this.latestProgress !== undefined;
    this.latestProgress = { job, counts: countsOf(progress), step: progress.step };
    if (!isSending) void this.drainProgress();
  }

  private async drainProgress(): Promise<void> {
    while (this.latestProgress) {
      const report = this.latestProgress;
      const sending = this.parts.connection.call(Agents.method.reportProgress, report, 0);
      await sending.catch(() => undefined);
      if (this.latestProgress === report) this.latestProgress = undefined;
    }
  }
}

function failure(problem: ProblemData): NodeReport {
  return { status: "failed", ...noSteps(), problem, steps: [] };
}
