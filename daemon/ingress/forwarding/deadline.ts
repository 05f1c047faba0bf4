import { LONGEST_TIMER_MS } from "../../../apis/waiting.ts";

/** One timer that is put off again and again, which costs less than a new one each time. */
export class Deadline {
  private readonly onExpiry: () => void;
  private timer: NodeJS.Timeout | undefined;
  private milliseconds = 0;

  constructor(onExpiry: () => void) {
    this.onExpiry = onExpiry;
  }

  /** Counts from now. */
  set(milliseconds: number): void {
    if (this.timer && milliseconds === this.milliseconds) return void this.timer.refresh();
    clearTimeout(this.timer);
    this.milliseconds = milliseconds;
    this.timer = setTimeout(this.onExpiry, Math.min(milliseconds, LONGEST_TIMER_MS));
  }

  clear(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
