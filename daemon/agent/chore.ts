import { UNREADY_RETRY_MS } from "../../apis/limits.ts";
import { asProblem } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Log } from "../log.ts";

const FIRST_BACKOFF_MS = 100;
const LONGEST_SLEEP_MS = 3_600_000;

export interface ChoreOptions {
  /** Completes "cannot ...". */
  purpose: string;
  /** Looks at how things are, and is safe to do at any time. May return when to come back. */
  work: () => Promise<number | undefined>;
  /** The least time between two rounds. */
  restMs?: number;
  log: Log;
}

/** A node's counterpart of a controller: one round at a time, however often it is woken. */
export class Chore {
  private readonly options: ChoreOptions;
  private readonly changed = new Notifier();
  private asked = 1;
  private answered = 0;

  constructor(options: ChoreOptions) {
    this.options = options;
  }

  readonly wake = (): void => {
    this.asked += 1;
    this.changed.notify();
  };

  /** Waits for a round that starts after this call, and succeeds. */
  settle(timeoutMs: number): Promise<boolean> {
    this.wake();
    return this.catchUp(timeoutMs);
  }

  /** Waits until all that has woken it so far has been seen to. */
  catchUp(timeoutMs: number): Promise<boolean> {
    const { asked } = this;
    return this.changed.until(() => this.answered >= asked, timeoutMs);
  }

  async run(signal: AbortSignal): Promise<void> {
    const { purpose, work, restMs = 0, log } = this.options;
    const isStopping = (): boolean => signal.aborted;
    let [failures, lastReason] = [0, ""];
    while (!isStopping()) {
      const { asked } = this;
      let againInMs: number;
      try {
        againInMs = (await work()) ?? LONGEST_SLEEP_MS;
        [failures, lastReason] = [0, ""];
        this.answered = asked;
        this.changed.notify();
      } catch (error) {
        const { message: reason, remedy } = asProblem(error);
        if (reason !== lastReason && !isStopping())
          log.warn({ reason, remedy }, `cannot ${purpose}`);
        lastReason = reason;
        againInMs = Math.min(FIRST_BACKOFF_MS * 2 ** failures++, UNREADY_RETRY_MS);
      }
      await pause(restMs, signal);
      await this.changed.until(() => this.asked > asked, againInMs, signal);
    }
  }
}
