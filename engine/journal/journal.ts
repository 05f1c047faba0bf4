// The record of what runs were about to do to this host. Its keys:
//   "format"                      the version
//   ["run", N]                    a RunRecord; N counts up
//   ["entry", N, index]           an Entry
//   ["content", N, digest]        what a file held before run N changed it
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import type * as Lmdb from "lmdb";
import { digestOf } from "../../apis/digest.ts";
import { MiB } from "../../apis/limits.ts";
import { messageOf, Problem, type ProblemData } from "../../apis/problem.ts";
import type { StepReport } from "../../apis/report.ts";
import type { Job } from "../job.ts";
import type { Change } from "../module/resource.ts";
import { FORMAT, journalFolder, makePrivate, unknownFormat } from "./folder.ts";

export const RETENTION = {
  runs: 100,
  /** Of earlier runs together, when a new one starts. */
  bytes: 256 * MiB,
  /** Past this, a run names old contents without keeping them. */
  bytesOfRun: 128 * MiB,
  bytesOfContent: 16 * MiB,
} as const;

export type Intent =
  | { type: "changes"; kind: string; changes: (Change & { part: string })[] }
  | { type: "action"; description: string }
  | { type: "query" };

export interface Entry {
  /** The steps that ended since the entry before. */
  finished: StepReport[];
  /** What comes now, with each Buffer as `{digest, size}`. The entry that ends a run has none. */
  next?: { step: string; intent: unknown };
  /** Why the run failed. */
  problem?: ProblemData;
}

interface RunRecord {
  number: number;
  key: string;
  name: string;
  taskBook: string;
  startedAt: string;
  bytes: number;
}

type Database = Lmdb.RootDatabase<unknown>;

/** Opened on first use, so that a run that changes nothing neither loads LMDB nor syncs. */
export class Journal {
  private readonly folder: string;
  private database: Database | undefined;

  constructor(stateFolder: string) {
    this.folder = journalFolder(stateFolder);
  }

  /** Durable when it returns. */
  commit(work: (database: Database) => void): void {
    try {
      const database = this.open();
      database.transactionSync(() => work(database));
    } catch (cause) {
      if (cause instanceof Problem) throw cause;
      throw new Problem({
        code: "Environment",
        message: `cannot write the journal in ${this.folder}: ${messageOf(cause)}`,
        remedy: "Make sure that this user can write there, and that the disk has room.",
        cause,
      });
    }
  }

  entriesOf(key: string): Entry[] {
    if (!existsSync(join(this.folder, "data.mdb"))) return [];
    const database = this.open();
    database.resetReadTxn();
    const run = runsIn(database).findLast((record) => record.key === key);
    if (!run) return [];
    const entries = database.getRange(rangeOf("entry", run.number));
    return Array.from(entries, ({ value }) => JSON.parse(value as string) as Entry);
  }

  async close(): Promise<void> {
    const { database } = this;
    this.database = undefined;
    await database?.close();
  }

  private open(): Database {
    if (this.database) return this.database;
    makePrivate(this.folder);
    const { open } = createRequire(import.meta.url)("lmdb") as typeof Lmdb;
    // With overlapping syncs, a commit returns before it is on the disk.
    const database = open<unknown>({ path: this.folder, noSubdir: false, overlappingSync: false });
    const format = database.get("format") ?? FORMAT;
    if (format !== FORMAT) {
      void database.close();
      throw unknownFormat(this.folder, format);
    }
    this.database = database;
    return database;
  }
}

/** One run's part of the journal. It starts with the first change or action. */
export class RunJournal {
  private readonly journal: Journal;
  private readonly job: Job;
  private run: RunRecord | undefined;
  private entries = 0;
  private stepsRecorded = 0;

  constructor(journal: Journal, job: Job) {
    this.journal = journal;
    this.job = job;
  }

  record(steps: readonly StepReport[], step: string, intent: Intent): void {
    // A query can take long, so it is worth a commit only to say that the change before it ended.
    if (intent.type === "query" && !this.run) return;
    const old =
      intent.type === "changes" ? intent.changes.flatMap((it) => buffersIn(it.before)) : [];
    this.append(steps, { next: { step, intent: withDigests(intent) } }, old);
  }

  end(steps: readonly StepReport[], problem: ProblemData | undefined): void {
    if (this.run) this.append(steps, { problem }, []);
  }

  private append(steps: readonly StepReport[], rest: Partial<Entry>, contents: Buffer[]): void {
    const entry = JSON.stringify({ finished: steps.slice(this.stepsRecorded), ...rest });
    let written = this.run;
    this.journal.commit((database) => {
      const run = { ...(this.run ?? beginRun(database, this.job)) };
      for (const content of contents) {
        const fits = run.bytes + content.length <= RETENTION.bytesOfRun;
        if (!fits || content.length > RETENTION.bytesOfContent) continue;
        database.putSync(["content", run.number, digestOf(content)], content);
        run.bytes += content.length;
      }
      run.bytes += entry.length;
      database.putSync(["entry", run.number, this.entries], entry);
      database.putSync(["run", run.number], run);
      written = run;
    });
    this.run = written;
    this.entries += 1;
    this.stepsRecorded = steps.length;
  }
}

function beginRun(database: Database, { run, journalKey = run, taskBook }: Job): RunRecord {
  database.putSync("format", FORMAT);
  const earlier = runsIn(database).reverse();
  let bytes = 0;
  for (const [index, { number, bytes: size }] of earlier.entries()) {
    bytes += size;
    if (index + 1 < RETENTION.runs && bytes <= RETENTION.bytes) continue;
    for (const part of ["entry", "content", "run"]) {
      for (const key of [...database.getKeys(rangeOf(part, number))]) database.removeSync(key);
    }
  }
  return {
    number: (earlier[0]?.number ?? 0) + 1,
    key: journalKey,
    name: run,
    taskBook: `${taskBook.namespace}/${taskBook.name}`,
    startedAt: new Date().toISOString(),
    bytes: 0,
  };
}

function runsIn(database: Database): RunRecord[] {
  const records = database.getRange({ start: ["run", 0], end: ["run", Number.MAX_SAFE_INTEGER] });
  return Array.from(records, ({ value }) => value as RunRecord);
}

function rangeOf(part: string, run: number): Lmdb.RangeOptions {
  return { start: [part, run], end: [part, run + 1] };
}

function buffersIn(state: unknown): Buffer[] {
  if (Buffer.isBuffer(state)) return [state];
  return typeof state === "object" && state !== null ? Object.values(state).flatMap(buffersIn) : [];
}

function withDigests(data: unknown): unknown {
  if (Buffer.isBuffer(data)) return { digest: digestOf(data), size: data.length };
  if (Array.isArray(data)) return data.map(withDigests);
  if (typeof data !== "object" || data === null) return data;
  return Object.fromEntries(Object.entries(data).map(([key, part]) => [key, withDigests(part)]));
}
