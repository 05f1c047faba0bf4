import { pause } from "../../apis/waiting.ts";
import type { Host } from "./host.ts";

/** A step's deadline and its cancellation as one signal, for a wait that is not on a process. */
export class TimeLimit {
  readonly signal: AbortSignal;
  /** Settles when the signal has fired. */
  readonly reached: Promise<void>;
  private readonly ending = new AbortController();
  private readonly cancellation: AbortSignal;

  constructor({ deadline, signal }: Pick<Host, "deadline" | "signal">) {
    this.signal = this.ending.signal;
    this.cancellation = signal;
    signal.addEventListener("abort", this.lift);
    if (signal.aborted) this.lift();
    this.reached = pause(deadline - performance.now(), this.signal).then(this.lift);
  }

  /** Call it when the work is over. It fires the signal, so that nothing is left open. */
  readonly lift = (): void => {
    this.cancellation.removeEventListener("abort", this.lift);
    this.ending.abort();
  };
}
