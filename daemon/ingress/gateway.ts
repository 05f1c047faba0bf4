import { Worker } from "node:worker_threads";
import { messageOf, Problem } from "../../apis/problem.ts";
import { LONGEST_TIMER_MS } from "../../apis/waiting.ts";
import { builtFile } from "../installation.ts";
import type { Log } from "../log.ts";
import type { Question, Report, Result, Results, Task } from "./gateway-messages.ts";
import { LIMITS } from "./limits.ts";
import type { History, Invocation, Load, Orders, Reply, Stir, Tally } from "./orders.ts";
import { StandingOrders } from "./standing-orders.ts";

/** Beyond the time that a task is meant to take. A thread that is slower than this is stuck. */
const PATIENCE_MS = 30_000;
const CLOSING_PATIENCE_MS = 2000;
/** Keeps a thread that dies as it starts from taking a whole core. */
const RESTART_EVERY_MS = 1000;
/** Most of what a request allocates is garbage a moment later, and cheapest to collect young. */
const RESOURCE_LIMITS = { maxYoungGenerationSizeMb: 48, maxOldGenerationSizeMb: 2048 };

interface Pending {
  task: Task;
  settle(result: Result): void;
}

/** The daemon's handle on the thread that carries requests, so that neither can stall the other. */
export class Gateway {
  /** Why a door or a hop is not listening, by host:port. Binding is tried again every few seconds. */
  readonly troubles: ReadonlyMap<string, string>;
  private readonly node: string;
  private readonly log: Log;
  private readonly knownTroubles = new Map<string, string>();
  private readonly standing = new StandingOrders();
  private readonly pending = new Map<number, Pending>();
  private worker: Worker | undefined;
  private restart: NodeJS.Timeout | undefined;
  private lastId = 0;
  private closing: Promise<void> | undefined;

  /** Each must be followed by an order about that instance. */
  onStir: (token: string, stir: Stir) => void = () => undefined;

  constructor(options: { node: string; log: Log }) {
    this.node = options.node;
    this.log = options.log;
    this.troubles = this.knownTroubles;
  }

  /** Starts the thread on first use. Resolves once the thread goes by these (and has tried to bind). */
  async order(orders: Orders): Promise<void> {
    if (this.closing) return;
    if (!this.isStarted) this.start();
    this.standing.add(orders);
    await this.ask({ kind: "order", orders }, PATIENCE_MS);
  }

  /**
   * For an instance that has been ordered as `isDraining`. Resolves when it has had nothing under way
   * and no new request for about a second, or at the timeout. From then on it is given no more.
   */
  async drain(token: string, timeoutMs: number): Promise<void> {
    if (!this.isStarted) return;
    await this.ask(
      { kind: "drain", token, until: Date.now() + timeoutMs },
      timeoutMs + PATIENCE_MS,
    );
    this.standing.noteDrained(token);
  }

  /** By version. */
  async tally(service: string): Promise<Record<string, Tally>> {
    return (await this.inquire({ kind: "tally", service })) ?? {};
  }

  async history(service: string): Promise<History> {
    return (await this.inquire({ kind: "history", service })) ?? [];
  }

  /** By Service. */
  async loads(): Promise<Record<string, Load>> {
    return (await this.inquire({ kind: "loads" })) ?? {};
  }

  /** Puts an instance to rest if it has been idle for so long, and gives 0. Else says how long to wait. */
  async rest(token: string, idleMs: number): Promise<number> {
    return (await this.inquire({ kind: "rest", token, idleMs })) ?? idleMs;
  }

  /** Undefined if the thread has ended meanwhile. The route's deadlines bound it. */
  invoke(invocation: Invocation): Promise<Reply | undefined> {
    return this.inquire({ kind: "invoke", invocation }, LONGEST_TIMER_MS);
  }

  /** Takes no new work, gives the requests under way some seconds to finish, and ends the thread. */
  close(): Promise<void> {
    return (this.closing ??= this.end());
  }

  private get isStarted(): boolean {
    return this.worker !== undefined || this.restart !== undefined;
  }

  private async end(): Promise<void> {
    const { worker } = this;
    clearTimeout(this.restart);
    this.restart = undefined;
    const withinMs = LIMITS.closeMs + CLOSING_PATIENCE_MS;
    if (worker) await this.ask({ kind: "close" }, withinMs).catch(() => undefined);
    await worker?.terminate();
    this.releaseAll();
    this.knownTroubles.clear();
  }

  private async inquire<Kind extends keyof Results>(
    task: Extract<Task, { kind: Kind }> & { kind: Kind },
    withinMs = PATIENCE_MS,
  ): Promise<Results[Kind] | undefined> {
    if (!this.isStarted) return undefined;
    return (await this.ask(task, withinMs)) as Results[Kind] | undefined;
  }

  private ask(task: Task, withinMs: number): Promise<Result> {
    const id = ++this.lastId;
    return new Promise((resolve, reject) => {
      const giveUp = (): void => {
        this.pending.delete(id);
        void this.worker?.terminate();
        const message = "the thread that carries requests does not answer";
        reject(new Problem({ code: "Timeout", message, remedy: "See the daemon's log." }));
      };
      const timer = setTimeout(giveUp, Math.min(withinMs, LONGEST_TIMER_MS));
      const settle = (result: Result): void => {
        clearTimeout(timer);
        this.pending.delete(id);
        resolve(result);
      };
      this.pending.set(id, { task, settle });
      this.post({ id, task });
    });
  }

  private post(question: Question): void {
    this.worker?.postMessage(question);
  }

  private start(): void {
    const startedAt = performance.now();
    const options = { workerData: { node: this.node }, resourceLimits: RESOURCE_LIMITS };
    let reason = "it was ended";
    this.worker = new Worker(builtFile("gateway-worker.cjs"), options)
      .on("message", (report: Report) => this.hear(report))
      .on("error", (error) => (reason = messageOf(error)))
      .once("exit", () => {
        this.worker = undefined;
        if (this.closing) return this.releaseAll();
        this.log.error({ reason }, "the thread that carries requests died, and is started again");
        const waitMs = startedAt + RESTART_EVERY_MS - performance.now();
        this.restart = setTimeout(() => this.startAgain(), Math.max(0, waitMs));
      });
  }

  private startAgain(): void {
    this.restart = undefined;
    this.start();
    // An order that is still open is among the standing ones, and by itself may be out of date.
    const orders = this.standing.all();
    this.post({ id: 0, task: { kind: "order", orders } });
    const binding: Task = { kind: "order", orders: { doors: orders.doors, hops: orders.hops } };
    for (const [id, pending] of [...this.pending]) {
      const { task } = pending;
      if (task.kind === "invoke") pending.settle(undefined);
      else this.post({ id, task: task.kind === "order" ? binding : task });
    }
  }

  private releaseAll(): void {
    for (const pending of [...this.pending.values()]) pending.settle(undefined);
  }

  private hear(report: Report): void {
    if (report.kind === "done") return this.pending.get(report.id)?.settle(report.result);
    if (report.kind === "stir") return this.onStir(report.token, report.stir);
    if (report.kind === "log") return this.log[report.level](report.fields, report.message);
    this.knownTroubles.clear();
    for (const [address, trouble] of report.troubles) this.knownTroubles.set(address, trouble);
  }
}
