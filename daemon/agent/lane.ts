import type { PendingJob } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { messageOf } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import { seeOff } from "./departures.ts";
import type { EngineThread } from "./engine-thread.ts";
import { Stint, type StintParts } from "./stint.ts";

const RETRY_PAUSE_MS = 1000;
const IDLE_CHECK_MS = 3_600_000;

export interface LaneParts extends Omit<StintParts, "engine"> {
  /** A job in the background keeps its thread, so only all but one can have such a job. */
  engines: EngineThread[];
}

/**
 * Starts a node's jobs oldest first, each when those before it have ended or have given way. Runs
 * have one lane, and plans another.
 */
export class Lane {
  private readonly parts: LaneParts;
  private readonly changed = new Notifier();
  private readonly stints = new Map<Stint, Promise<void>>();
  private pending: PendingJob[] = [];
  private departures: string[] = [];

  constructor(parts: LaneParts) {
    this.parts = parts;
  }

  /** Replaces the list of jobs that wait for this node. */
  offer(jobs: PendingJob[]): void {
    this.pending = jobs;
    for (const stint of this.stints.keys()) {
      if (jobs.some(({ id, isCancelled }) => isCancelled && id === stint.job.id)) stint.cancel();
    }
    this.changed.notify();
  }

  /** Replaces the list of TaskBooks that seem to have left. They are seen off between jobs. */
  offerDepartures(taskBooks: string[]): void {
    this.departures = taskBooks;
    this.changed.notify();
  }

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      const job = this.nextJob();
      const [engine, spare] = this.freeEngines();
      if (job && engine) {
        const onGiveWay = spare && ((): void => this.changed.notify());
        const stint = new Stint(job, { ...this.parts, engine }, onGiveWay);
        this.stints.set(stint, this.work(stint, signal));
      } else await this.idle(signal);
    }
    await Promise.all(this.stints.values());
  }

  private get isFree(): boolean {
    return [...this.stints.keys()].every(({ hasGivenWay }) => hasGivenWay);
  }

  /** Only a job that waits for a run of its own TaskBook is overtaken. */
  private nextJob(): PendingJob | undefined {
    if (!this.isFree) return undefined;
    const going = [...this.stints.keys()].map(({ job }) => job);
    const busy = new Set(going.filter((it) => !it.mayOverlap).map((it) => it.taskBook));
    for (const job of this.pending) {
      if (going.some(({ id }) => id === job.id)) continue;
      const hasTwin = going.some(({ taskBook }) => taskBook === job.taskBook);
      if (busy.has(job.taskBook) || (hasTwin && !job.mayOverlap)) busy.add(job.taskBook);
      else return job.isExclusive && going.length > 0 ? undefined : job;
    }
    return undefined;
  }

  /** Those that have been started come first. */
  private freeEngines(): EngineThread[] {
    const taken = [...this.stints.keys()].map(({ engine }) => engine);
    return this.parts.engines
      .filter((engine) => !taken.includes(engine))
      .sort((a, b) => Number(b.isStarted) - Number(a.isStarted));
  }

  private async work(stint: Stint, signal: AbortSignal): Promise<void> {
    const job = stint.job.id;
    try {
      await stint.work(signal);
      this.pending = this.pending.filter(({ id }) => id !== job);
    } catch (error) {
      const text = signal.aborted ? "a job is left to the next start" : "cannot get on with a job";
      this.parts.log.warn({ job, reason: messageOf(error) }, text);
      await pause(RETRY_PAUSE_MS, signal);
    }
    this.stints.delete(stint);
    this.changed.notify();
  }

  private async idle(signal: AbortSignal): Promise<void> {
    const hasJob = (): boolean => this.nextJob() !== undefined;
    const hasDepartures = (): boolean => this.isFree && this.departures.length > 0;
    await this.changed.until(() => hasJob() || hasDepartures(), IDLE_CHECK_MS, signal);
    for (const taskBook of this.departures) {
      const [engine] = this.freeEngines();
      if (hasJob() || !this.isFree || !engine || signal.aborted) return;
      if ([...this.stints.keys()].some(({ job }) => job.taskBook === taskBook)) continue;
      const parts = { ...this.parts, engine };
      const hasLeft = await seeOff(taskBook, parts, signal).catch((error: unknown) => {
        parts.log.debug({ taskBook, reason: messageOf(error) }, "cannot see a TaskBook off");
      });
      if (hasLeft) this.departures = this.departures.filter((other) => other !== taskBook);
    }
    await this.changed.until(() => hasJob() || !hasDepartures(), RETRY_PAUSE_MS, signal);
  }
}
