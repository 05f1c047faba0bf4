import { mkdirSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Database, open, type RootDatabase } from "lmdb";
import { Problem } from "../../apis/problem.ts";
import { noteInheritable } from "../../engine/process/descriptors.ts";
import { rangeOf } from "./key-range.ts";
import type { Batch, Entry, Guard, Operation } from "./store.ts";

const FORMAT_VERSION = 1;

/** LMDB takes no empty key, so every key is stored behind this. */
const KEY_MARK = "/";

interface Row {
  value: Buffer;
  createRevision: number;
  modRevision: number;
}

/** A key and what it became; null if it was deleted. */
type Change = [key: string, row: Row | null];

/** The embedded store's layout in LMDB. Methods that change it must be called inside `write`. */
export class EmbeddedTables {
  private readonly file: string;
  private readonly root: RootDatabase;
  private readonly counters: Database<number, string>;
  private readonly rows: Database<Row, Buffer>;
  /** The lease of each key that has one. */
  private readonly leased: Database<string, Buffer>;
  private readonly history: Database<Change[], number>;

  static async open(folder: string): Promise<EmbeddedTables> {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    const file = join(folder, "store.mdb");
    // With overlapping syncs, a commit would be acknowledged before it is on disk.
    // A batch for each turn has a promise that nobody holds, whose failure would end the process.
    const root = open({ path: file, overlappingSync: false, eventTurnBatching: false });
    noteInheritable();
    const counters = root.openDB<number, string>({ name: "counters" });
    const format = counters.get("format");
    if (format === undefined) {
      await counters.put("format", FORMAT_VERSION);
    } else if (format !== FORMAT_VERSION) {
      await root.close();
      throw new Problem({
        code: "Environment",
        message: `the store in ${folder} has format ${format}, and this tend reads format ${FORMAT_VERSION}`,
        remedy: "Run the newer version of tend that wrote it.",
      });
    }
    return new EmbeddedTables(file, root, counters);
  }

  private constructor(file: string, root: RootDatabase, counters: Database<number, string>) {
    this.file = file;
    this.root = root;
    this.counters = counters;
    this.rows = root.openDB({ name: "rows", keyEncoding: "binary" });
    this.leased = root.openDB({ name: "leased", keyEncoding: "binary" });
    this.history = root.openDB({ name: "history" });
  }

  /** An empty store is at revision 1, as in etcd. */
  get revision(): number {
    return this.counters.get("revision") ?? 1;
  }

  get compactedRevision(): number {
    return this.counters.get("compacted") ?? 0;
  }

  get sizeBytes(): number {
    return statSync(this.file).size;
  }

  get(key: string): Entry | undefined {
    const row = this.rows.get(encodeKey(key));
    return row && { key, ...row };
  }

  list(prefix: string, keysOnly: boolean): Entry[] {
    return Array.from(this.rows.getRange(rangeOf(KEY_MARK + prefix)), ({ key, value: row }) => ({
      key: decodeKey(key),
      ...row,
      value: keysOnly ? Buffer.alloc(0) : row.value,
    }));
  }

  holds(guard: Guard): boolean {
    const entry = this.get(guard.key);
    return "modRevision" in guard
      ? guard.modRevision === (entry?.modRevision ?? 0)
      : guard.createRevision === (entry?.createRevision ?? 0);
  }

  leasedKeys(): { key: string; lease: string }[] {
    return Array.from(this.leased.getRange(), ({ key, value }) => ({
      key: decodeKey(key),
      lease: value,
    }));
  }

  batchAt(revision: number, prefix: string): Batch {
    const changes = (this.history.get(revision) ?? [])
      .filter(([key]) => key.startsWith(prefix))
      .map(([key, row]) => ({ key, entry: row ? { key, ...row } : undefined }));
    return { revision, changes };
  }

  /** Resolves once the work is on disk. If it throws, none of it is kept. */
  async write<T>(work: () => T): Promise<T> {
    try {
      return await this.root.childTransaction(work);
    } catch (cause) {
      const { commitError } = cause as { commitError?: Promise<never> };
      if (!commitError) throw cause;
      // lmdb has printed it.
      commitError.catch(() => undefined);
      throw new Problem({
        code: "Environment",
        message: `cannot write the store in ${dirname(this.file)}`,
        remedy: "Make sure that the control peer's disk is sound, and has room.",
        cause,
      });
    }
  }

  /** Returns the new revision. */
  apply(operations: Operation[]): number {
    const revision = this.revision + 1;
    const changes = operations.flatMap((operation) => this.applyOne(operation, revision));
    this.history.putSync(revision, changes);
    this.counters.putSync("revision", revision);
    return revision;
  }

  forgetHistory(revision: number): void {
    if (revision <= this.compactedRevision) return;
    for (const old of [...this.history.getKeys({ end: revision + 1 })])
      this.history.removeSync(old);
    this.counters.putSync("compacted", revision);
  }

  close(): Promise<void> {
    return this.root.close();
  }

  private applyOne(operation: Operation, revision: number): Change[] {
    switch (operation.kind) {
      case "put": {
        const { key, value, lease } = operation;
        const createRevision = this.get(key)?.createRevision ?? revision;
        const row = { value, createRevision, modRevision: revision };
        this.rows.putSync(encodeKey(key), row);
        if (lease === undefined) this.leased.removeSync(encodeKey(key));
        else this.leased.putSync(encodeKey(key), lease);
        return [[key, row]];
      }
      case "delete":
        return this.remove(operation.key);
      case "deletePrefix": {
        const keys = Array.from(this.rows.getKeys(rangeOf(KEY_MARK + operation.prefix)), decodeKey);
        return keys.flatMap((key) => this.remove(key));
      }
    }
  }

  private remove(key: string): Change[] {
    this.leased.removeSync(encodeKey(key));
    return this.rows.removeSync(encodeKey(key)) ? [[key, null]] : [];
  }
}

function encodeKey(key: string): Buffer {
  return Buffer.from(KEY_MARK + key);
}

function decodeKey(bytes: Buffer): string {
  return bytes.toString("utf8", KEY_MARK.length);
}
