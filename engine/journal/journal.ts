// The record of what runs were about to do to this host. Its keys:
//   "format"                      the version
//   ["run", N]                    a RunRecord; N counts up
//   ["entry", N, index]           an Entry, stowed and serialized
//   ["content", N, digest]        says that run N names this content
import { existsSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { deserialize } from "node:v8";
import type * as Lmdb from "lmdb";
import { MiB } from "../../apis/limits.ts";
import { messageOf, Problem, type ProblemData } from "../../apis/problem.ts";
import type { StepReport } from "../../apis/report.ts";
import type { Observation, Read } from "../job.ts";
import type { BookRecord, Move, Reaction, Revision } from "../ownership/model.ts";
import { noteInheritable } from "../process/descriptors.ts";
import { FORMAT, journalFolder, makePrivate, unknownFormat } from "./folder.ts";
import type { Moment } from "./transcript.ts";

const MOST_MAPPED_BYTES = 4 * MiB;
const FAILED_WRITE = "Attempting to write page";
const STANDARD_ERROR = 2;

export const RETENTION = {
  runs: 100,
  /** Of earlier runs together, when a new one starts. */
  bytes: 256 * MiB,
  /** Of the old contents of one run, and of those in one TaskBook's record. */
  bytesOfRun: 128 * MiB,
  bytesOfContent: 16 * MiB,
  obstacle: "its old content was over the size limit, and was not kept",
} as const;

/** What a later step is expected to change. */
export interface Expectation {
  step: string;
  /** Tells it from other steps of that name. */
  position: string;
  moves: Move[];
}

export interface Moving {
  type: "moves";
  moves: Move[];
  /** These steps may make their moves before the next entry is committed. */
  expected?: Expectation[];
  /** Whether an earlier entry has said so already, so that this one can wait for the next commit. */
  wasExpected?: true;
}

export type Intent =
  | Moving
  /** With a keepsake, the one before is about to end the daemon, and can be resumed. */
  | { type: "action"; description: string; isHandler: boolean; keepsake?: string }
  /** Puts back what a group had changed. */
  | { type: "restore" }
  /** Changes nothing. It says that what came before has ended. */
  | { type: "query" };

/** That a run succeeded, with which inputs, and in which era of its cluster. */
export type Proof = Revision & { era: string };

export interface Entry {
  /** The steps that ended since the entry before. */
  finished: StepReport[];
  /** In the first entry after a resumption, whose `finished` has all steps so far. */
  isResumed?: boolean;
  /** What has been added to the transcript, and been read, since the entry before. */
  moments?: Moment[];
  reads?: Read[];
  observations?: Observation[];
  /** What comes now. The entry that ends a run has none. */
  next?: { step: string; intent: Intent };
  /** With the first moves: the TaskBook's record as the run found it. */
  previous?: BookRecord;
  /** The rest is in the last entry. Why the run failed. */
  problem?: ProblemData;
  reactions?: Reaction[];
  revision?: Revision;
  proof?: Proof;
  /** The keys of the claims that the record did not have before. */
  introduced?: string[];
}

export interface RunRecord {
  number: number;
  key: string;
  name: string;
  taskBook: string;
  startedAt: string;
  bytes: number;
  /** Until its last entry. */
  isOpen?: boolean;
}

/** What the journal has of one run. Its states and wishes are stowed. */
export interface Past extends RunRecord, Omit<Entry, "next"> {
  entries: number;
  moments: Moment[];
  reads: Read[];
  observations: Observation[];
  intents: NonNullable<Entry["next"]>[];
  /** What it was doing when it was cut off. */
  inFlight: Entry["next"];
  hasEnded: boolean;
}

export function movesOf({ intents }: Past): Move[] {
  return intents.flatMap(({ intent }) => (intent.type === "moves" ? intent.moves : []));
}

/** Where a run was cut off, any of the moves that it expected may have been made. */
function intentsOf({ next }: Entry, following: Entry | undefined): Past["intents"] {
  if (!next) return [];
  const wasCutOff = following === undefined || following.isResumed === true;
  const expected = wasCutOff ? expectedBy(next.intent) : [];
  return [next, ...expected.map(({ step, moves }) => ({ step, intent: movingOf(moves) }))];
}

function movingOf(moves: Move[]): Moving {
  return { type: "moves", moves };
}

export function expectedBy(intent: Intent | undefined): Expectation[] {
  return (intent?.type === "moves" && intent.expected) || [];
}

export type Database = Lmdb.RootDatabase<unknown>;

/** Opened on first use, so that a run that changes nothing neither loads LMDB nor syncs. */
export class Journal {
  /** Since it was opened. Whoever commits adds to it. */
  bytesWritten = 0;
  private readonly folder: string;
  private database: Database | undefined;

  constructor(stateFolder: string) {
    this.folder = journalFolder(stateFolder);
  }

  /** Durable when it returns. */
  commit<Result>(work: (database: Database) => Result): Result {
    try {
      const database = this.open();
      return database.transactionSync(() => work(database));
    } catch (cause) {
      if (cause instanceof Problem) throw cause;
      if (messageOf(cause).includes(FAILED_WRITE)) endComplaint();
      throw new Problem({
        code: "Environment",
        message: `cannot write the journal in ${this.folder}: ${messageOf(cause)}`,
        remedy: "Make sure that this user can write there, and that the disk has room.",
        cause,
      });
    }
  }

  runs(): RunRecord[] {
    const database = this.existing();
    return database ? runsIn(database) : [];
  }

  /** The latest run that matches. */
  find(isMeant: (run: RunRecord) => boolean): Past | undefined {
    const run = this.runs().findLast(isMeant);
    if (!run) return undefined;
    const stored = this.open().getRange(rangeOf("entry", run.number));
    const entries = Array.from(stored, ({ value }) => deserialize(value as Buffer) as Entry);
    const { next, problem, reactions, revision, proof, introduced } = entries.at(-1) ?? {};
    const resumedAt = entries.findLastIndex((entry) => entry.isResumed);
    return {
      ...run,
      entries: entries.length,
      finished: entries.slice(Math.max(0, resumedAt)).flatMap((entry) => entry.finished),
      moments: entries.flatMap((entry) => entry.moments ?? []),
      reads: entries.flatMap((entry) => entry.reads ?? []),
      observations: entries.flatMap((entry) => entry.observations ?? []),
      intents: entries.flatMap((entry, index) => intentsOf(entry, entries[index + 1])),
      inFlight: next,
      previous: entries.find((entry) => entry.previous)?.previous,
      hasEnded: next === undefined,
      problem,
      reactions,
      revision,
      proof,
      introduced,
    };
  }

  /** The contents that its runs name. */
  digests(): string[] {
    const keys = this.existing()?.getKeys(rangeOf("content", 0, Number.MAX_SAFE_INTEGER)) ?? [];
    return Array.from(keys, (key) => String((key as Lmdb.Key[])[2]));
  }

  /** Each page that has been read counts as the process's memory, until the file is closed. */
  async shedPages(): Promise<void> {
    if (this.bytesWritten > MOST_MAPPED_BYTES) await this.close();
  }

  async close(): Promise<void> {
    const { database } = this;
    this.bytesWritten = 0;
    this.database = undefined;
    await database?.close();
  }

  private existing(): Database | undefined {
    if (!existsSync(join(this.folder, "data.mdb"))) return undefined;
    const database = this.open();
    database.resetReadTxn();
    return database;
  }

  private open(): Database {
    if (this.database) return this.database;
    makePrivate(this.folder);
    const { open } = createRequire(import.meta.url)("lmdb") as typeof Lmdb;
    // With overlapping syncs, a commit returns before it is on the disk.
    const database = open<unknown>({ path: this.folder, noSubdir: false, overlappingSync: false });
    noteInheritable();
    const format = database.get("format") ?? FORMAT;
    if (format !== FORMAT) {
      void database.close();
      throw unknownFormat(this.folder, format);
    }
    this.database = database;
    return database;
  }
}

/** LMDB prints a failed write itself, with no line end, which would spoil the next line. */
function endComplaint(): void {
  try {
    writeSync(STANDARD_ERROR, "\n");
  } catch {
    // That is on the full disk too.
  }
}

export function runsIn(database: Database): RunRecord[] {
  const records = database.getRange(rangeOf("run", 0, Number.MAX_SAFE_INTEGER));
  return Array.from(records, ({ value }) => value as RunRecord);
}

export function rangeOf(part: string, from: number, until = from + 1): Lmdb.RangeOptions {
  return { start: [part, from], end: [part, until] };
}
