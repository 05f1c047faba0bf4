import { LRUCache } from "lru-cache";
import type { NodeReport } from "../apis/report.ts";
import type { DepartureJob, Job, JobResult, RevertJob } from "./job.ts";
import type { Past } from "./journal/journal.ts";
import { isOver, reportOf } from "./journal/resumption.ts";
import { depart } from "./ownership/departure.ts";
import { Estate, type EngineSettings } from "./ownership/estate.ts";
import { revert } from "./ownership/revert.ts";
import { Forecast } from "./run/forecast.ts";
import { JobRun, type Series } from "./run/job-run.ts";
import type { RunOptions } from "./run/options.ts";

export type { RunOptions };

/** The plans of a few submissions may take turns. */
const SERIES_KEPT = { max: 4, ttl: 60_000, ttlAutopurge: true };

/**
 * Runs TaskBooks on this host. Only one job that applies may use a state folder at a time, apart
 * from those that have given way. Plans write nothing, and may run beside it.
 */
export class Engine {
  readonly estate: Estate;
  private readonly series = new LRUCache<string, Series>(SERIES_KEPT);

  constructor(settings: EngineSettings) {
    this.estate = new Estate(settings);
  }

  /** A failure is reported in the result. Only `Suspended` is thrown. */
  async run(job: Job, options: RunOptions): Promise<JobResult> {
    const past = job.isResumable ? this.pastOf(job.journalKey ?? job.run) : undefined;
    if (past && isOver(past)) return resultOf(past, this.estate);

    const id = job.isPlan ? job.series : undefined;
    const series = this.series.get(id ?? "") ?? {
      forecast: new Forecast(),
      records: new Map(),
      bequests: new Map(),
    };
    const result = await new JobRun(job, this.estate, options, { series, past }).perform();
    if (id !== undefined) this.series.set(id, series);
    await this.estate.journal.shedPages();
    return result;
  }

  /** Takes back what a run did. */
  async revert(job: RevertJob, options: RunOptions): Promise<NodeReport> {
    const past = job.journalKey === undefined ? undefined : this.pastOf(job.journalKey);
    return past && isOver(past) ? reportOf(past, this.estate) : revert(job, this.estate, options);
  }

  depart(job: DepartureJob, options: RunOptions): Promise<NodeReport> {
    return depart(job, this.estate, options);
  }

  /**
   * What a run that was cut off had done, with the step in flight `unknown`. For one that ended
   * before it could be reported, its true report. Undefined if the run had not touched the host.
   */
  interrupted(journalKey: string): JobResult | undefined {
    const past = this.pastOf(journalKey);
    return past && resultOf(past, this.estate);
  }

  close(): Promise<void> {
    return this.estate.journal.close();
  }

  private pastOf(journalKey: string): Past | undefined {
    return this.estate.journal.find(({ key }) => key === journalKey);
  }
}

function resultOf(past: Past, estate: Estate): JobResult {
  const { reads, observations } = past;
  return { report: reportOf(past, estate), reads: [...new Set(reads)].sort(), observations };
}
