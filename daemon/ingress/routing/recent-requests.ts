import type { History } from "../orders.ts";

export const INTERVAL_SECONDS = 5;
export const INTERVALS_KEPT = 180;

export function intervalAt(timeMs: number): number {
  return Math.floor(timeMs / (INTERVAL_SECONDS * 1000));
}

/** One Service's requests at this node, over the last quarter of an hour. */
export class RecentRequests {
  history: History = [];
  private interval = 0;
  private readonly open = new Map<string, History[number]>();

  count(version: string, isError: boolean, nowMs = Date.now()): void {
    const interval = intervalAt(nowMs);
    if (interval !== this.interval) this.begin(interval);
    let tally = this.open.get(version);
    if (!tally) {
      tally = { interval, version, requests: 0, errors: 0 };
      this.open.set(version, tally);
      this.history.push(tally);
    }
    tally.requests += 1;
    if (isError) tally.errors += 1;
  }

  /** What a clock that was set back has left in the future goes too. */
  private begin(now: number): void {
    this.interval = now;
    this.open.clear();
    this.history = this.history.filter(
      ({ interval }) => interval < now && interval >= now - INTERVALS_KEPT,
    );
  }
}
