import { existsSync } from "node:fs";
import { Config } from "../../apis/kinds/config.ts";
import { messageOf } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Watchers } from "../../engine/beacons/witness.ts";
import type { Orders } from "../../engine/drift/keeper.ts";
import type { Log } from "../log.ts";
import type { KeeperMessage } from "./engine-messages.ts";
import type { EngineThread } from "./engine-thread.ts";
import type { Herald } from "./herald.ts";
import type { Spokesman } from "./spokesman.ts";

const RESTART_PAUSE_MS = 5000;
const IDLE_CHECK_MS = 3_600_000;
/** A repair that is under way ends within its handlers' time limits. This is the last resort. */
const LONGEST_WAIT_MS = 6 * 3_600_000;

export interface StewardParts {
  thread: EngineThread;
  /** The keeper's thread starts only once this exists. */
  recordsFolder: string;
  herald: Herald;
  watchers: Watchers;
  spokesman: Spokesman;
  /** Some TaskBooks that have a record here seem to be no longer this node's. */
  onDepartures(taskBooks: string[]): void;
  log: Log;
}

/** Runs the keeper, which repairs drift, and has it stand aside for runs. */
export class Steward {
  private readonly parts: StewardParts;
  private readonly changed = new Notifier();
  private readonly pauses = new Map<string, number>();
  private orders: Orders = {
    busy: [],
    assigned: undefined,
    paused: [],
    everyMs: Config.spec.parse(new Map()).drift.every,
  };
  private isListening = false;
  private given = 0;
  private obeyed = 0;
  private lastTrouble = "";

  constructor(parts: StewardParts) {
    this.parts = parts;
  }

  /** For each resource whose repair is backing off, until when. */
  get backingOff(): [resource: string, until: number][] {
    for (const [resource, until] of this.pauses)
      if (until < Date.now()) this.pauses.delete(resource);
    return [...this.pauses];
  }

  async run(signal: AbortSignal): Promise<void> {
    const { thread, recordsFolder, spokesman, log } = this.parts;
    while (!signal.aborted) {
      if (!(await this.changed.until(() => existsSync(recordsFolder), IDLE_CHECK_MS, signal)))
        continue;
      const keeping = thread.keep({
        watchers: this.parts.watchers,
        onKeeper: (message) => this.hear(message),
        ask: (plea, taskBook = "") => spokesman.ask(plea, { taskBook }),
      });
      await keeping.catch((error: unknown) => {
        if (!signal.aborted) log.warn({ reason: messageOf(error) }, "drift repair has stopped");
      });
      this.isListening = false;
      this.changed.notify();
      await pause(RESTART_PAUSE_MS, signal);
    }
  }

  order(changes: Partial<Orders>): void {
    const orders = { ...this.orders, ...changes };
    if (JSON.stringify(orders) === JSON.stringify(this.orders)) return;
    this.orders = orders;
    this.send();
  }

  /** Nothing of the TaskBook is repaired during `work`, and its new record is read after it. */
  async standAside<Result>(taskBook: string, work: () => Promise<Result>): Promise<Result> {
    this.order({ busy: [...this.orders.busy, taskBook] });
    const { given } = this;
    await this.changed.until(() => !this.isListening || this.obeyed >= given, LONGEST_WAIT_MS);
    try {
      return await work();
    } finally {
      const { busy } = this.orders;
      this.order({ busy: busy.toSpliced(busy.indexOf(taskBook), 1) });
      this.changed.notify();
    }
  }

  private send(): void {
    if (!this.isListening) return;
    this.parts.thread.tell({ kind: "orders", number: ++this.given, orders: this.orders });
  }

  private hear(message: KeeperMessage): void {
    const { herald, log } = this.parts;
    switch (message.about) {
      case "listening":
        this.isListening = true;
        return this.send();
      case "obeyed":
        this.obeyed = Math.max(this.obeyed, message.number);
        if (message.number === this.given) this.parts.onDepartures(message.departures);
        return this.changed.notify();
      case "news":
        return void herald.raise(message.news);
      case "pause":
        return void this.pauses.set(message.resource, message.until);
      case "trouble": {
        const { message: reason, remedy } = message.problem;
        if (reason !== this.lastTrouble) log.warn({ reason, remedy }, "drift repair is hindered");
        this.lastTrouble = reason;
      }
    }
  }
}
