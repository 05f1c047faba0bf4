import { randomUUID } from "node:crypto";
import {
  Agents,
  type Assignment,
  type PendingJob,
} from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { asProblem, type ProblemData } from "../../apis/problem.ts";
import { countsOf, noSteps, type NodeReport } from "../../apis/report.ts";
import { nodeReportToMessage } from "../../apis/rpc/reports.ts";
import type { Connection } from "../../client/connection.ts";
import type { Watchers } from "../../engine/beacons/witness.ts";
import type { Read } from "../../engine/job.ts";
import type { Background } from "../../engine/run/options.ts";
import { salvageStatesOf } from "../../engine/states/handing-in.ts";
import type { Log } from "../log.ts";
import type { HeldInputs, SharedInput } from "../runs/shared-inputs.ts";
import type { ComputedWatcher } from "./computed-watch.ts";
import type { ContentFolder } from "./content-folder.ts";
import type { Answers } from "./engine-messages.ts";
import type { EngineThread, FetchFacts } from "./engine-thread.ts";
import type { Floor, Turn } from "./floor.ts";
import type { Herald } from "./herald.ts";
import { ProgressReporter } from "./progress-reporter.ts";
import type { Spokesman } from "./spokesman.ts";
import type { Steward } from "./steward.ts";
import type { Stragglers } from "./stragglers.ts";

/** How long a call is tried through an outage. A result that is not delivered is in the journal. */
const PATIENCE_MS = 600_000;

const CUT_OFF: ProblemData = {
  code: "StepFailed",
  message: "the run was cut off on this node before it had changed anything",
  remedy: "Run the TaskBook again.",
};

type Result = Pick<Answers["run"], "report"> & Partial<Answers["run"]>;

export interface StintParts {
  connection: Connection;
  engine: EngineThread;
  contents: ContentFolder;
  heldInputs: HeldInputs;
  watcher: ComputedWatcher;
  steward: Steward;
  herald: Herald;
  watchers: Watchers;
  spokesman: Spokesman;
  stragglers: Stragglers;
  floor: Floor;
  stateFolder: string;
  fetchFactsFor(job: string): FetchFacts;
  /** Brings what the cluster knows of this node up to date. */
  describe(): Promise<void>;
  log: Log;
}

/** One job on this node, from its claim to its report. */
export class Stint {
  readonly job: PendingJob;
  readonly engine: EngineThread;
  /** Whether it is in the background, and only waits for a command. */
  hasGivenWay = false;
  private readonly parts: StintParts;
  private readonly onGiveWay: (() => void) | undefined;
  private readonly cancellation = new AbortController();

  /** Without `onGiveWay` there is no room in the background. */
  constructor(job: PendingJob, parts: StintParts, onGiveWay: (() => void) | undefined) {
    this.job = job;
    this.engine = parts.engine;
    this.parts = parts;
    this.onGiveWay = onGiveWay;
  }

  cancel(): void {
    this.cancellation.abort();
  }

  /** Safe to repeat: the engine goes on from its journal, or only reports what that says. */
  async work(stopping: AbortSignal): Promise<void> {
    const { id: job, isPlan } = this.job;
    const { connection, stragglers, log } = this.parts;
    const { held, complete } = this.parts.heldInputs.lend();
    const claim = { job, attempt: randomUUID(), held };
    const { outcome } = await connection.call(Agents.method.claim, claim, PATIENCE_MS);
    if (outcome.case === undefined) return;

    const result: Result =
      outcome.case === "assignment"
        ? await this.execute(outcome.value, complete(outcome.value.shared), stopping)
        : await this.recollect(outcome.value, CUT_OFF);
    const { report, reads } = result;
    if (!isPlan && report.status !== "succeeded") await this.salvageStates(job);
    if (report.unknown > 0) await stragglers.end(job);
    stragglers.forget(job);
    const startWatching = this.keepWatch(job, result);
    // So that a run which follows this one sees a hostname or an address that this one changed.
    if (report.changed > 0 && !isPlan) await this.parts.describe();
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

  /** If this fails too, the next run on this node that needs such a state saves it. */
  private async salvageStates(job: string): Promise<void> {
    const { stateFolder, spokesman, log } = this.parts;
    try {
      await salvageStatesOf(job, stateFolder, { ask: (plea) => spokesman.ask(plea, { job }) });
    } catch (error) {
      log.warn({ job, reason: asProblem(error).message }, "could not save an OpenTofu state");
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
    assignment: Assignment,
    shared: SharedInput[],
    stopping: AbortSignal,
  ): Promise<Result> {
    const { connection, contents, engine, steward, spokesman, stragglers } = this.parts;
    const { run, journalKey, taskBook, subject, inputs, stepTimeoutMs, isTriggered } = assignment;
    const { id: job, isPlan } = this.job;
    const reporter = new ProgressReporter(connection, job, assignment.progressWaitMs);
    const fetch = async (digest: string): Promise<Uint8Array> =>
      (await connection.call(Agents.method.fetch, { job, digest }, PATIENCE_MS)).content;
    const perform = (turn?: Turn): Promise<Result> =>
      engine.run(
        { run, journalKey, isPlan, taskBook, inputs, shared, stepTimeoutMs, isTriggered },
        {
          onProgress: (progress) => reporter.send(progress),
          fetchFacts: this.parts.fetchFactsFor(job),
          ask: (plea) => spokesman.ask(plea, { job }, turn),
          background: turn && this.backgroundOf(turn),
          commandNote: isPlan ? undefined : stragglers.pathOf(job),
          watchers: this.parts.watchers,
          cancel: this.cancellation.signal,
        },
      );
    try {
      return await contents.with(taskBook, fetch, () =>
        isPlan ? perform() : steward.standAside(subject, () => this.parts.floor.holding(perform)),
      );
    } catch (error) {
      this.hasGivenWay = false;
      // The next daemon resumes it.
      if (stopping.aborted && !isPlan) throw error;
      const problem = asProblem(error).toData();
      const result = await this.recollect(journalKey, problem);
      return { ...result, report: { ...result.report, status: "failed", problem } };
    } finally {
      reporter.stop();
    }
  }

  private backgroundOf(turn: Turn): Background | undefined {
    const { job, onGiveWay } = this;
    if (!job.isBackground || !onGiveWay) return undefined;
    return {
      giveWay: () => {
        this.hasGivenWay = true;
        turn.leave();
        onGiveWay();
      },
      comeBack: () => {
        this.hasGivenWay = false;
        return turn.enter();
      },
    };
  }

  /** What the journal knows of a run that did not come to a proper end. */
  private async recollect(journalKey: string, problem: ProblemData): Promise<Result> {
    try {
      return (await this.parts.engine.interrupted(journalKey)) ?? { report: failure(problem) };
    } catch (error) {
      return { report: failure(asProblem(error).toData()) };
    }
  }
}

function failure(problem: ProblemData): NodeReport {
  return { status: "failed", ...noSteps(), problem, steps: [] };
}
