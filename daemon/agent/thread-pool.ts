import { Notifier } from "../../apis/waiting.ts";
import type { EngineThread } from "./engine-thread.ts";

/** Work that takes longer than this no longer holds up the next, which gets another thread. */
const TURN_MS = 500;

/** Threads for short pieces of work, of which some may hang. It starts no more than it must. */
export class ThreadPool {
  private readonly threads: EngineThread[];
  /** Since when each has been busy. */
  private readonly busy = new Map<EngineThread, number>();
  private readonly freed = new Notifier();
  private queue: Promise<unknown> = Promise.resolve();

  constructor(threads: EngineThread[]) {
    this.threads = threads;
  }

  /** Callers are served in order. Each must bound its own work, which bounds the wait. */
  async use<Result>(work: (thread: EngineThread) => Promise<Result>): Promise<Result> {
    const turn = this.queue.then(() => this.take());
    this.queue = turn;
    const thread = await turn;
    try {
      return await work(thread);
    } finally {
      this.busy.delete(thread);
      this.freed.notify();
    }
  }

  private async take(): Promise<EngineThread> {
    for (;;) {
      const idle = this.threads.filter((it) => !this.busy.has(it));
      const mayStartAnother = performance.now() - Math.max(...this.busy.values()) >= TURN_MS;
      const thread = idle.find((it) => it.isStarted) ?? (mayStartAnother ? idle[0] : undefined);
      if (thread) {
        this.busy.set(thread, performance.now());
        return thread;
      }
      const { size } = this.busy;
      await this.freed.until(() => this.busy.size < size, TURN_MS / 4);
    }
  }
}
