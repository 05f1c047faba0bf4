/** Monotonic, and stands still during waits for other nodes, which use up no step's time limit. */
export class WorkingClock {
  private waitedMs = 0;

  now(): number {
    return performance.now() - this.waitedMs;
  }

  /** On the clock of `performance.now()`, if there are no more waits. */
  realTimeOf(time: number): number {
    return time + this.waitedMs;
  }

  async waitFor<Result>(wait: () => Promise<Result>): Promise<Result> {
    const startedAt = performance.now();
    try {
      return await wait();
    } finally {
      this.waitedMs += performance.now() - startedAt;
    }
  }
}
