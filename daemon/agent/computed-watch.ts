// Notices when a computed value that a continuous TaskBook read is no longer what it was.
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { Agents } from "../../apis/generated/tend/v1alpha/nodes_pb.ts";
import { writePrivateFile } from "../../apis/private-file.ts";
import { messageOf } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Connection } from "../../client/connection.ts";
import type { Observation } from "../../engine/job.ts";
import type { Log } from "../log.ts";
import { parseRecord } from "../state/records.ts";
import type { InquiryRequest } from "./engine-messages.ts";
import type { EngineThread, FetchFacts } from "./engine-thread.ts";
import { withSecrets } from "./secrets.ts";
import type { Spokesman } from "./spokesman.ts";
import type { ThreadPool } from "./thread-pool.ts";

const FORMAT = 1;
/** However short a `refresh` is, a node does not spin. */
const SHORTEST_PAUSE_MS = 250;
/** The wall clock may be put right meanwhile, so no wait is trusted for longer. */
const LONGEST_PAUSE_MS = 60_000;
const RETRY_PAUSE_MS = 5000;

/** What the last run of a TaskBook on this node computed, and all that it takes to do so again. */
export interface Watch {
  job: string;
  /** As `namespace/name`. */
  taskBook: string;
  inquiry: InquiryRequest;
  observations: Observation[];
}

export interface WatcherParts {
  folder: string;
  connection: Connection;
  pool: ThreadPool;
  fetchFacts: FetchFacts;
  spokesman: Spokesman;
  log: Log;
}

export class ComputedWatcher {
  private readonly parts: WatcherParts;
  private readonly watches = new Map<string, Watch>();
  private readonly busy = new Map<Watch, Promise<void>>();
  /** After a check that could not be made, until when on the monotonic clock. */
  private readonly resting = new WeakMap<Watch, number>();
  private readonly changed = new Notifier();

  constructor(parts: WatcherParts) {
    this.parts = parts;
  }

  /**
   * Makes a watch last through a restart, and returns what starts it. That must wait until its run
   * has been reported, or the report would undo what the watch had found.
   */
  keep(watch: Watch): () => void {
    try {
      writePrivateFile(this.pathOf(watch), JSON.stringify({ format: FORMAT, ...watch }));
    } catch (error) {
      const about = { taskBook: watch.taskBook, reason: messageOf(error) };
      this.parts.log.warn(about, "computed values will be watched only until the daemon stops");
    }
    this.watches.delete(watch.taskBook);
    return () => {
      this.watches.set(watch.taskBook, watch);
      this.changed.notify();
    };
  }

  async run(signal: AbortSignal): Promise<void> {
    this.load();
    const idle = (): Watch[] => [...this.watches.values()].filter((it) => !this.busy.has(it));
    const soonest = (): number => Math.min(...idle().map(dueAt));
    while (!signal.aborted) {
      const due = idle().filter((it) => dueAt(it) <= Date.now());
      for (const watch of due.sort((a, b) => dueAt(a) - dueAt(b))) this.takeTurn(watch, signal);
      await pause(SHORTEST_PAUSE_MS, signal);
      const expected = soonest();
      const waitMs = Math.min(expected - Date.now(), LONGEST_PAUSE_MS);
      if (waitMs > 0) await this.changed.until(() => soonest() < expected, waitMs, signal);
    }
    await Promise.all(this.busy.values());
  }

  private takeTurn(watch: Watch, signal: AbortSignal): void {
    if (performance.now() < (this.resting.get(watch) ?? 0)) return;
    const done = this.parts.pool.use(async (thread) => {
      if (!signal.aborted) await this.checkOrPostpone(watch, thread, signal);
      this.busy.delete(watch);
      this.changed.notify();
    });
    this.busy.set(watch, done);
  }

  private async checkOrPostpone(
    watch: Watch,
    thread: EngineThread,
    signal: AbortSignal,
  ): Promise<void> {
    try {
      await this.check(watch, thread, signal);
    } catch (error) {
      const { taskBook } = watch;
      this.parts.log.debug(
        { taskBook, reason: messageOf(error) },
        "cannot refresh computed values",
      );
      this.resting.set(watch, performance.now() + RETRY_PAUSE_MS);
    }
  }

  private async check(watch: Watch, thread: EngineThread, signal: AbortSignal): Promise<void> {
    const { connection, fetchFacts, log } = this.parts;
    const { job, taskBook } = watch;
    const { isCurrent } = await connection.call(Agents.method.revisit, { job, taskBook });
    if (!isCurrent) {
      this.drop(watch);
      return;
    }

    const due = watch.observations.filter((it) => timeOf(it) <= Date.now());
    const names = due.map(({ name }) => name);
    const answer = await thread.inquire(
      await withSecrets({ ...watch.inquiry, names }, connection),
      { fetchFacts, ask: this.parts.spokesman.inquire },
    );
    // A command that was ended because the daemon is stopping says nothing about its value.
    if (signal.aborted) return;
    const latest = new Map(answer.observations.map((it) => [it.id, it]));
    const differing = due.find(({ id, digest }) => latest.get(id)?.digest !== digest);
    if (!differing) {
      for (const it of due) it.dueAt = latest.get(it.id)?.dueAt ?? it.dueAt;
      return;
    }

    log.info({ taskBook, variable: differing.name }, "a computed value has changed");
    await connection.call(Agents.method.revisit, { job, taskBook, hasChanged: true });
    this.drop(watch);
  }

  private drop(watch: Watch): void {
    if (this.watches.get(watch.taskBook) !== watch) return;
    this.watches.delete(watch.taskBook);
    rmSync(this.pathOf(watch), { force: true });
  }

  private load(): void {
    const { folder, log } = this.parts;
    const names = existsSync(folder) ? readdirSync(folder) : [];
    for (const path of names.filter((it) => it.endsWith(".json")).map((it) => join(folder, it))) {
      try {
        const { format, ...watch } = parseRecord<Watch & { format: unknown }>(readFileSync(path));
        if (format !== FORMAT) throw new Error(`it has the format ${String(format)}`);
        this.watches.set(watch.taskBook, watch);
      } catch (error) {
        log.warn({ path, reason: messageOf(error) }, "cannot read a watch on computed values");
      }
    }
  }

  private pathOf({ taskBook }: Watch): string {
    return join(this.parts.folder, `${digestOf(taskBook)}.json`);
  }
}

function dueAt({ observations }: Watch): number {
  return Math.min(...observations.map(timeOf));
}

/** One that lies more than a period ahead shows that the clock has been put back. */
function timeOf({ dueAt, refreshMs }: Observation): number {
  return dueAt - Date.now() > refreshMs ? 0 : dueAt;
}
