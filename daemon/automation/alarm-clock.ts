// Timers count elapsed time, and so are late after a clock is set or a machine is suspended.
// node-cron only supplies a tick on each second of the wall clock: it misreads crontab's days, and
// drops runs when the clocks change.
import { createTask, type ScheduledTask } from "node-cron";

const SILENT = { info() {}, warn() {}, error() {}, debug() {} };

/** Rings each key once its time of day has come. */
export class AlarmClock {
  private readonly times = new Map<string, number>();
  private readonly ring: (key: string) => void;
  private ticking: ScheduledTask | undefined;

  constructor(ring: (key: string) => void) {
    this.ring = ring;
  }

  set(key: string, time: number | undefined): void {
    if (time === undefined) this.times.delete(key);
    else this.times.set(key, time);
    if (this.times.size === 0) return this.stop();
    if (this.ticking) return;
    const options = { timezone: "UTC", logger: SILENT, suppressMissedWarning: true };
    this.ticking = createTask("* * * * * *", () => this.tick(), options);
    void this.ticking.start();
  }

  stop(): void {
    void this.ticking?.destroy();
    this.ticking = undefined;
  }

  private tick(): void {
    const now = Date.now();
    for (const [key, time] of this.times) if (time <= now) this.ring(key);
  }
}
