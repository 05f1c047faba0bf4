import { Notifier } from "../../apis/waiting.ts";
import type { EngineThread } from "./engine-thread.ts";

/** Work that has waited this long gets another thread. */
const TURN_MS = 500;

/** Threads for short pieces of work, of which some may hang. It starts no more than it must. */
export class ThreadPool {
  private readonly threads: EngineThread[];
  private readonly busy = new Set<EngineThread>();
  private readonly freed = new Notifier();
  private queue: Promise<unknown> = Promise.resolve();
  private grownAt = 0;

  constructor(threads: EngineThread[]) {
    this.threads = threads;
  }

  /** Callers are served in order. Each must bound its own work, which bounds the wait. */
  async use<Result>(work: (thread: EngineThread) => Promise<Result>): Promise<Result> {
    const askedAt = performance.now();
    const turn = this.queue.then(() => this.take(askedAt));
    this.queue = turn;
    const thread = await turn;
    try {
      return await work(thread);
    } finally {
      this.busy.delete(thread);
      this.freed.notify();
    }
  }

  private async take(askedAt: number): Promise<EngineThread> {
    for (;;) {
      const idle = this.threads.filter((it) => !this.busy.has(it));
      const waitedMs = performance.now() - Math.max(askedAt, this.grownAt);
      const mayGrow = this.busy.size === 0 || waitedMs >= TURN_MS;
      const thread = idle.find((it) => it.isStarted) ?? (mayGrow ? idle[0] : undefined);
      if (thread) {
        if (!thread.isStarted) this.grownAt = performance.now();
        this.busy.add(thread);
        return thread;
      }
      const { size } = this.busy;
      await this.freed.until(() => this.busy.size < size, TURN_MS / 4);
    }
  }
}
