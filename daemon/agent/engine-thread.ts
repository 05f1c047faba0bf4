import { Worker } from "node:worker_threads";
import type { Plea, Reply } from "../../apis/pleas.ts";
import { asProblem, Problem } from "../../apis/problem.ts";
import type { Progress } from "../../apis/report.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { pause } from "../../apis/waiting.ts";
import type { Watchers } from "../../engine/beacons/witness.ts";
import type { DriftQuery } from "../../engine/drift/listing.ts";
import type { Forgetting } from "../../engine/ownership/forgetting.ts";
import { endTree } from "../../engine/process/tree.ts";
import type { Background } from "../../engine/run/options.ts";
import type { Visit } from "../delegation/reception.ts";
import { builtFile } from "../installation.ts";
import { compactHeap } from "../memory.ts";
import type * as messages from "./engine-messages.ts";

/** A thread that says nothing for this long is stuck in one step, and is ended. */
const SILENCE_LIMIT_MS = 120_000;
/** An idle thread is ended too, to give its memory back. */
const IDLE_LIMIT_MS = 300_000;
/** How long the engine has to stop a command and close its journal. */
const ABORT_GRACE_MS = 5000;
/** How long a stopping daemon gives the step in flight. After that it is as if it were killed. */
const SUSPEND_GRACE_MS = 10_000;
const HEAP_LIMIT_MB = 2048;
/** A thread that has been busy for a moment keeps all the room that it may have for new objects. */
const NURSERY_MB: Partial<Record<messages.Request["kind"], number>> = {
  run: 12,
  keep: 3,
  lookOut: 3,
};

/** Returns the JSON text of facts by node. */
export type FetchFacts = (node: string, name: string | undefined) => Promise<string>;

/** What the thread may want of the daemon while it works on a request. */
interface Services {
  onProgress?: (progress: Progress) => void;
  fetchFacts?: FetchFacts;
  ask?: (plea: Plea, taskBook: string | undefined) => Promise<Reply>;
  /** The path of a `CommandNote`. */
  commandNote?: string;
  /** Ends the work, with its commands. */
  cancel?: AbortSignal;
  onKeeper?: (message: messages.KeeperMessage) => void;
  onLookout?: (message: messages.LookoutMessage) => void;
  watchers?: Watchers;
  background?: Background;
}

/**
 * The engine in a thread of its own, where it can block without stalling gossip or leases, and
 * be ended if it must. Requests take turns.
 */
export class EngineThread {
  /** Settles when the last thread that was ended is gone, which one in a hung mount is not. */
  ended: Promise<unknown> = Promise.resolve();
  private readonly settings: messages.ThreadSettings;
  private readonly processes = new Set<number>();
  private worker: Worker | undefined;
  private queue: Promise<unknown> = Promise.resolve();
  private idleTimer: NodeJS.Timeout | undefined;
  private abandonRequest: ((reason: Problem) => void) | undefined;
  private isClosed = false;

  constructor(settings: messages.ThreadSettings) {
    this.settings = settings;
  }

  get isStarted(): boolean {
    return this.worker !== undefined;
  }

  check(request: messages.CheckRequest): Promise<messages.Answers["check"]> {
    return this.ask({ kind: "check", ...request });
  }

  roleValues(request: messages.RoleValuesRequest): Promise<messages.Answers["roleValues"]> {
    return this.ask({ kind: "roleValues", ...request });
  }

  judge(request: messages.JudgeRequest): Promise<messages.Answers["judge"]> {
    return this.ask({ kind: "judge", ...request });
  }

  word(request: messages.WordRequest): Promise<messages.Answers["word"]> {
    return this.ask({ kind: "word", ...request });
  }

  describe(request: messages.DescribeRequest): Promise<messages.Answers["describe"]> {
    return this.ask({ kind: "describe", ...request });
  }

  run(request: messages.RunRequest, services: Services): Promise<messages.Answers["run"]> {
    const isBackground = services.background !== undefined;
    return this.ask({ kind: "run", ...request, isBackground }, services);
  }

  inquire(
    request: messages.InquiryRequest,
    services: Services,
  ): Promise<messages.Answers["inquiry"]> {
    return this.ask({ ...request, kind: "inquiry" }, services);
  }

  serve(visit: Visit, services: Services): Promise<messages.Answers["serve"]> {
    return this.ask({ ...visit, kind: "serve" }, services);
  }

  fact(name: string): Promise<messages.Answers["fact"]> {
    return this.ask({ kind: "fact", name });
  }

  interrupted(journalKey: string): Promise<messages.Answers["interrupted"]> {
    return this.ask({ kind: "interrupted", journalKey });
  }

  depart(job: messages.DepartureRequest, services: Services): Promise<messages.Answers["depart"]> {
    return this.ask({ kind: "depart", ...job }, services);
  }

  provision(request: messages.ProvisionRequest): Promise<messages.Answers["provision"]> {
    return this.ask({ kind: "provision", ...request });
  }

  forget(request: Forgetting): Promise<messages.Answers["forget"]> {
    return this.ask({ ...request, kind: "forget" });
  }

  drift(query: DriftQuery): Promise<messages.Answers["drift"]> {
    return this.ask({ ...query, kind: "drift" });
  }

  /** Takes up the thread for good. */
  keep(services: Services): Promise<messages.Answers["keep"]> {
    return this.ask({ kind: "keep" }, services);
  }

  probe(request: messages.ProbeRequest, services: Services): Promise<messages.Answers["probe"]> {
    return this.ask({ ...request, kind: "probe" }, services);
  }

  lookOut(posts: messages.Posts, services: Services): Promise<messages.Answers["lookOut"]> {
    return this.ask({ kind: "lookOut", posts }, services);
  }

  tell(orders: messages.OrdersMessage): void {
    this.worker?.postMessage(orders);
  }

  /** Cancels or suspends what it is doing, and ends the thread. */
  async close(kind: "abort" | "suspend" = "abort"): Promise<void> {
    this.isClosed = true;
    this.worker?.postMessage({ kind } satisfies messages.ToThread);
    const graceMs = kind === "abort" ? ABORT_GRACE_MS : SUSPEND_GRACE_MS;
    const grace = new AbortController();
    await Promise.race([this.queue, pause(graceMs, grace.signal)]);
    grace.abort();
    this.abandonRequest?.(stopped("the daemon is shutting down"));
    await this.end();
  }

  private ask<Request extends messages.Request>(
    request: Request,
    services: Services = {},
  ): Promise<messages.Answers[Request["kind"]]> {
    const turn = this.queue.then(() => this.exchange(request, services));
    this.queue = turn.catch(() => undefined);
    return turn as Promise<messages.Answers[Request["kind"]]>;
  }

  private async exchange(request: messages.Request, services: Services): Promise<unknown> {
    const { onProgress, onKeeper, commandNote, cancel } = services;
    if (this.isClosed) throw stopped("the daemon is shutting down");
    clearTimeout(this.idleTimer);
    const worker = (this.worker ??= this.start(request.kind));
    const abort = (): void => worker.postMessage({ kind: "abort" } satisfies messages.ToThread);
    let silence: NodeJS.Timeout | undefined;
    const outcome = await new Promise<messages.FromThread | Problem>((settle) => {
      const stuck = stopped(`it was stuck in one step for ${formatDuration(SILENCE_LIMIT_MS)}`);
      this.abandonRequest = settle;
      silence = setTimeout(settle, SILENCE_LIMIT_MS, stuck);
      worker.once("error", (error) => settle(stopped(error.message)));
      worker.on("message", (message: messages.FromThread) => {
        silence?.refresh();
        if (message.kind === "answer" || message.kind === "problem") settle(message);
        if (message.kind === "progress") onProgress?.(message.progress);
        if (message.kind === "call") void serve(worker, message, services);
        if (message.kind === "giveWay") services.background?.giveWay();
        if (message.kind === "keeper") onKeeper?.(message);
        if (message.kind === "lookout") services.onLookout?.(message.message);
        if (message.kind === "mended") services.watchers?.hasMended(message.mends);
        if (message.kind === "process") this.track(message.pid, message.isRunning);
      });
      worker.postMessage({ ...request, commandNote } satisfies messages.ToThread);
      if (cancel?.aborted) abort();
      cancel?.addEventListener("abort", abort);
    });
    cancel?.removeEventListener("abort", abort);
    clearTimeout(silence);
    worker.removeAllListeners("message").removeAllListeners("error");
    worker.on("error", () => void this.end());

    if (outcome instanceof Problem) {
      await this.end();
      throw outcome;
    }
    this.idleTimer = setTimeout(() => void this.end().then(compactHeap), IDLE_LIMIT_MS);
    if (outcome.kind === "problem") throw new Problem(outcome.problem);
    return outcome.kind === "answer" ? outcome.answer : undefined;
  }

  private start(purpose: messages.Request["kind"]): Worker {
    return new Worker(builtFile("engine-worker.cjs"), {
      argv: [purpose],
      workerData: this.settings,
      resourceLimits: {
        maxOldGenerationSizeMb: HEAP_LIMIT_MB,
        maxYoungGenerationSizeMb: NURSERY_MB[purpose],
      },
    });
  }

  private track(pid: number, isRunning: boolean): void {
    if (isRunning) this.processes.add(pid);
    else this.processes.delete(pid);
  }

  private async end(): Promise<void> {
    const { worker } = this;
    const orphans = [...this.processes];
    this.worker = undefined;
    this.processes.clear();
    clearTimeout(this.idleTimer);
    // Not awaited: a thread that hangs in a system call cannot be ended until that returns.
    if (worker) this.ended = worker.terminate();
    await Promise.all(orphans.map(endTree));
  }
}

async function serve(
  worker: Worker,
  { id, errand }: messages.FromThread & { kind: "call" },
  services: Services,
): Promise<void> {
  const work = workOf(errand, services);
  const reply = await (
    work ?? Promise.reject(stopped("it cannot reach the cluster from here"))
  ).then(
    (value: unknown) => ({ value }),
    (error: unknown) => ({ problem: asProblem(error).toData() }),
  );
  worker.postMessage({ kind: "reply", id, reply } satisfies messages.ToThread);
}

function workOf(errand: messages.Errand, services: Services): Promise<unknown> | undefined {
  switch (errand.about) {
    case "facts":
      return services.fetchFacts?.(errand.node, errand.name);
    case "mend":
      return services.watchers?.willMend(errand.paths);
    case "comeBack":
      return services.background?.comeBack();
    case "plea":
      return services.ask?.(errand.plea, errand.taskBook);
  }
}

function stopped(reason: string): Problem {
  return new Problem({
    code: "StepFailed",
    message: `the engine was stopped: ${reason}`,
    remedy: "Check what the step in flight did on this node, then run the TaskBook again.",
  });
}
