// Which of a CronJob's due times are to be run. It is pure, and holds no clock.
import { digestOf } from "../../apis/digest.ts";
import type { CronJob } from "../../apis/kinds/cron-job.ts";
import type { SpecOf } from "../../apis/kinds/kind.ts";
import { Schedule } from "../../apis/time/schedule.ts";

/** A change of leader is over well within this, and loses no due time. A longer gap is downtime. */
const FAILOVER_MS = 60_000;
export const MOST_QUEUED = 20;

type Terms = Pick<
  SpecOf<typeof CronJob>,
  "schedule" | "timeZone" | "catchUp" | "jitter" | "window"
>;

export interface Arrears {
  /** In order. */
  due: number[];
  /** The first of those that downtime has cost. */
  missedSince?: number;
  next: number | undefined;
}

export class Timetable {
  private readonly terms: Terms;
  private readonly seed: string;
  private readonly schedule: Schedule;

  /** `seed` makes the jitter differ between CronJobs, and be the same on every leader. */
  constructor(terms: Terms, seed: string) {
    this.terms = terms;
    this.seed = seed;
    this.schedule = new Schedule(terms.schedule, terms.timeZone);
  }

  after(time: number): number | undefined {
    return this.schedule.after(time);
  }

  startOf(due: number): number {
    const choices = Math.floor((this.terms.jitter ?? 0) / 1000) + 1;
    const draw = parseInt(digestOf(`${this.seed}/${due}`).slice(0, 12), 16);
    return due + (draw % choices) * 1000;
  }

  isInWindow(due: number, now: number): boolean {
    return now <= due + (this.terms.window ?? Infinity);
  }

  /** What has come due by now, given the first due time that nobody has dealt with. */
  arrears(first: number, now: number): Arrears {
    const due: number[] = [];
    let next: number | undefined = first;
    while (next !== undefined && this.startOf(next) <= now) {
      const isDowntime = now - this.startOf(next) > FAILOVER_MS || due.length === MOST_QUEUED;
      if (isDowntime) return this.afterDowntime(first, now);
      due.push(next);
      next = this.after(next);
    }
    return { due, next };
  }

  private afterDowntime(first: number, now: number): Arrears {
    const latest = Math.max(first, this.schedule.latestBy(now) ?? first);
    const lateMs = now - this.startOf(latest);
    const isCaughtUp = lateMs <= Math.max(this.terms.catchUp, FAILOVER_MS);
    return {
      due: isCaughtUp ? [latest] : [],
      missedSince: isCaughtUp && latest === first ? undefined : first,
      next: this.after(latest),
    };
  }
}
