import { randomUUID } from "node:crypto";
import { Agents, type Assignment } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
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
import type { Read } from "../../engine/job.ts";
import type { Log } from "../log.ts";
import type { ComputedWatcher } from "./computed-watch.ts";
import type { ContentFolder } from "./content-folder.ts";
import { seeOff } from "./departures.ts";
import type { Answers } from "./engine-messages.ts";
import type { EngineThread, FetchFacts } from "./engine-thread.ts";
import type { Herald } from "./herald.ts";
import type { Steward } from "./steward.ts";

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

export interface LaneParts {
  isForPlans: boolean;
  connection: Connection;
  engine: EngineThread;
  contents: ContentFolder;
  watcher: ComputedWatcher;
  steward: Steward;
  herald: Herald;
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
  private latestProgress: { job: string; counts: StepCounts; step: string } | undefined;

  constructor(parts: LaneParts) {
    this.parts = parts;
  }

  /** Replaces the list of jobs that wait for this node. */
  offer(jobs: string[]): void {
    this.pending = jobs;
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
        await this.work(job);
        this.pending = this.pending.filter((other) => other !== job);
      } catch (error) {
        this.parts.log.warn({ job, reason: messageOf(error) }, "cannot get on with a job");
        await pause(RETRY_PAUSE_MS, signal);
      }
    }
  }

  private async idle(signal: AbortSignal): Promise<void> {
    const hasJobs = (): boolean => this.pending.length > 0;
    await this.offered.until(() => hasJobs() || this.departures.length > 0, IDLE_CHECK_MS, signal);
    for (const taskBook of this.departures) {
      if (hasJobs() || signal.aborted) return;
      const hasLeft = await seeOff(taskBook, this.parts).catch((error: unknown) => {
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

  /** Safe to repeat: a second attempt's claim is never granted. */
  private async work(job: string): Promise<void> {
    const { connection, log } = this.parts;
    const claim = { job, attempt: randomUUID() };
    const { outcome } = await connection.call(Agents.method.claim, claim, PATIENCE_MS);
    if (outcome.case === undefined) return;

    const result: Result =
      outcome.case === "assignment"
        ? await this.execute(job, outcome.value)
        : { report: await this.recollect(outcome.value, CUT_OFF) };
    const { report, reads } = result;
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
    { run, journalKey, taskBook, subject, inputs, stepTimeoutMs }: Assignment,
  ): Promise<Result> {
    const { connection, contents, engine, steward, isForPlans: isPlan } = this.parts;
    const fetch = async (digest: string): Promise<Uint8Array> =>
      (await connection.call(Agents.method.fetch, { job, digest }, PATIENCE_MS)).content;
    const perform = (): Promise<Result> =>
      engine.run(
        { run, journalKey, isPlan, taskBook, inputs, stepTimeoutMs },
        {
          onProgress: (progress) => this.sendProgress(job, progress),
          fetchFacts: this.parts.fetchFactsFor(job),
        },
      );
    try {
      return await contents.with(taskBook, fetch, () =>
        isPlan ? perform() : steward.standAside(subject, perform),
      );
    } catch (error) {
      const problem = asProblem(error).toData();
      return {
        report: { ...(await this.recollect(journalKey, problem)), status: "failed", problem },
      };
    }
  }

  /** What the journal knows of a run that did not come to a proper end. */
  private async recollect(journalKey: string, problem: ProblemData): Promise<NodeReport> {
    try {
      return (await this.parts.engine.interrupted(journalKey)) ?? failure(problem);
    } catch (error) {
      return failure(asProblem(error).toData());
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
