import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { messageOf, Problem, throwIfAny } from "../../apis/problem.ts";
import { builtFile } from "../installation.ts";
import type { Reply, Tasks } from "./reader-worker.ts";

const TIMEOUT_MS = 120_000;
/** Long, since what the thread remembers is what makes the next commit quick. */
const IDLE_LIMIT_MS = 6 * 3_600_000;
const HEAP_LIMIT_MB = 2048;

type Answer<Task extends keyof Tasks> = Awaited<ReturnType<Tasks[Task]>>;

/** Reads commits in a thread of its own, since parsing YAML would stall gossip and leases. */
export class Reader {
  private worker: Worker | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private idleTimer: NodeJS.Timeout | undefined;

  /** Requests take turns, so none sees a checkout while another writes it. */
  ask<Task extends keyof Tasks>(
    task: Task,
    request: Parameters<Tasks[Task]>[0],
  ): Promise<Answer<Task>> {
    const turn = this.queue.then(() => this.exchange({ task, request }));
    this.queue = turn.catch(() => undefined);
    return turn as Promise<Answer<Task>>;
  }

  /** Once the requests before are answered. The next starts afresh. */
  forget(): void {
    this.queue = this.queue.then(() => this.end());
  }

  private async exchange(message: object): Promise<unknown> {
    clearTimeout(this.idleTimer);
    const worker = (this.worker ??= this.start());
    worker.postMessage(message);
    let reply: Reply;
    try {
      const signal = AbortSignal.timeout(TIMEOUT_MS);
      [reply] = (await once(worker, "message", { signal })) as [Reply];
    } catch (error) {
      this.end();
      throw new Problem({
        code: "LimitExceeded",
        message: `reading the commit took more than 2 minutes or 2 GiB (${messageOf(error)})`,
        remedy: "Split its manifests among several Repositories.",
      });
    }
    this.idleTimer = setTimeout(() => this.end(), IDLE_LIMIT_MS).unref();
    if ("problems" in reply) throwIfAny(reply.problems);
    return "answer" in reply ? reply.answer : undefined;
  }

  private start(): Worker {
    const resourceLimits = { maxOldGenerationSizeMb: HEAP_LIMIT_MB };
    const worker = new Worker(builtFile("git-worker.cjs"), { resourceLimits });
    worker.on("error", () => this.worker === worker && this.end()).unref();
    return worker;
  }

  private end(): void {
    void this.worker?.terminate();
    this.worker = undefined;
  }
}
