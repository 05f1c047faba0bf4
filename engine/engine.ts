import { LRUCache } from "lru-cache";
import type { NodeReport } from "../apis/report.ts";
import type { DepartureJob, Job, JobResult, RevertJob } from "./job.ts";
import { depart } from "./ownership/departure.ts";
import { Estate, type EngineSettings } from "./ownership/estate.ts";
import { revert } from "./ownership/revert.ts";
import { Forecast } from "./run/forecast.ts";
import { JobRun, type Series } from "./run/job-run.ts";
import type { RunOptions } from "./run/options.ts";
import { Tally } from "./run/tally.ts";

export type { RunOptions };

/** The plans of a few submissions may take turns. */
const SERIES_KEPT = { max: 4, ttl: 60_000, ttlAutopurge: true };

/**
 * Runs TaskBooks on this host. Only one job that applies may use a state folder at a time. Plans
 * write nothing, and may run beside it.
 */
export class Engine {
  readonly estate: Estate;
  private readonly series = new LRUCache<string, Series>(SERIES_KEPT);

  constructor(settings: EngineSettings) {
    this.estate = new Estate(settings);
  }

  /** A failure is reported in the result, never thrown. */
  async run(job: Job, options: RunOptions): Promise<JobResult> {
    const id = job.isPlan ? job.series : undefined;
    const series = this.series.get(id ?? "") ?? { forecast: new Forecast(), records: new Map() };
    const result = await new JobRun(job, this.estate, options, series).perform();
    if (id !== undefined) this.series.set(id, series);
    return result;
  }

  /** Takes back what a run did. */
  revert(job: RevertJob, options: RunOptions): Promise<NodeReport> {
    return revert(job, this.estate, options);
  }

  depart(job: DepartureJob, options: RunOptions): Promise<NodeReport> {
    return depart(job, this.estate, options);
  }

  /**
   * What a run that was cut off had done, with the step in flight `unknown`. For one that ended
   * before it could be reported, its true report. Undefined if the run had not touched the host.
   */
  interrupted(journalKey: string): NodeReport | undefined {
    const past = this.estate.journal.find(({ key }) => key === journalKey);
    if (!past) return undefined;

    const tally = new Tally();
    for (const step of past.finished) tally.add(step.name, step);
    if (past.hasEnded) return tally.report(past.problem);

    const name = past.intents.at(-1)?.step ?? "";
    tally.add(name, { status: "unknown", note: "tend was stopped before it recorded the outcome" });
    return tally.report({
      code: "StepFailed",
      message: `the run was cut off at "${name}", which may or may not have taken effect`,
      remedy: "Check what that step did on this node, then run the TaskBook again.",
    });
  }

  close(): Promise<void> {
    return this.estate.journal.close();
  }
}
