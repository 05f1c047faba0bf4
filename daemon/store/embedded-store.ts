import { randomUUID } from "node:crypto";
import { Notifier } from "../../apis/waiting.ts";
import { EmbeddedTables } from "./embedded-tables.ts";
import { futureRevision, historyCompacted, leaseEnded, storeClosed } from "./problems.ts";
import type { Batch, Entry, Listing, Outcome, Store, StoreStatus, Transaction } from "./store.ts";
import { checkTransaction } from "./transaction.ts";

const EXPIRY_RETRY_MS = 1000;
const IDLE_WATCH_MS = 60_000;

/** The store of a single control peer. One process at a time may have the folder open. */
export async function openEmbeddedStore(folder: string): Promise<Store> {
  const store = new EmbeddedStore(await EmbeddedTables.open(folder));
  // Leases live in memory, so those of the last process have ended.
  await store.deleteKeysOfEndedLeases();
  return store;
}

class EmbeddedStore implements Store {
  private readonly tables: EmbeddedTables;
  /** Each live lease, with the timer that ends it. */
  private readonly leases = new Map<string, NodeJS.Timeout>();
  private readonly changed = new Notifier();
  private isClosed = false;

  constructor(tables: EmbeddedTables) {
    this.tables = tables;
  }

  get(key: string): Promise<Entry | undefined> {
    return this.whileOpen(() => this.tables.get(key));
  }

  list(prefix: string, options?: { keysOnly?: boolean }): Promise<Listing> {
    // LMDB serves all reads of one turn of the event loop from one snapshot.
    return this.whileOpen(() => ({
      entries: this.tables.list(prefix, options?.keysOnly ?? false),
      revision: this.tables.revision,
    }));
  }

  async commit(transaction: Transaction): Promise<Outcome> {
    checkTransaction(transaction);
    const { guards, operations } = transaction;
    return this.write((): Outcome => {
      if (!guards.every((guard) => this.tables.holds(guard))) return { committed: false };
      for (const operation of operations) {
        const lease = operation.kind === "put" ? operation.lease : undefined;
        if (lease !== undefined && !this.leases.has(lease)) throw leaseEnded();
      }
      return { committed: true, revision: this.tables.apply(operations) };
    });
  }

  async *watch(prefix: string, afterRevision: number, signal: AbortSignal): AsyncIterable<Batch> {
    let seen = afterRevision;
    const hasNews = (): boolean => this.isClosed || this.tables.revision > seen;

    while (!signal.aborted && !this.isClosed) {
      if (seen < this.tables.compactedRevision) throw historyCompacted(seen);
      if (hasNews()) {
        const batch = this.tables.batchAt(++seen, prefix);
        if (batch.changes.length > 0) yield batch;
      } else {
        await this.changed.until(hasNews, IDLE_WATCH_MS, signal);
      }
    }
  }

  grantLease(ttlSeconds: number): Promise<string> {
    return this.whileOpen(() => {
      const lease = randomUUID();
      this.leases.set(lease, setTimeout(() => this.expire(lease), ttlSeconds * 1000).unref());
      return lease;
    });
  }

  renewLease(lease: string): Promise<boolean> {
    return this.whileOpen(() => this.leases.get(lease)?.refresh() !== undefined);
  }

  revokeLease(lease: string): Promise<void> {
    clearTimeout(this.leases.get(lease));
    this.leases.delete(lease);
    return this.deleteKeysOfEndedLeases();
  }

  deleteKeysOfEndedLeases(): Promise<void> {
    return this.write(() => {
      const ended = this.tables.leasedKeys().filter(({ lease }) => !this.leases.has(lease));
      if (ended.length > 0) this.tables.apply(ended.map(({ key }) => ({ kind: "delete", key })));
    });
  }

  compact(revision: number): Promise<void> {
    return this.write(() => {
      if (revision > this.tables.revision) throw futureRevision(revision);
      this.tables.forgetHistory(revision);
    });
  }

  async status(): Promise<StoreStatus> {
    const sizeBytes = await this.whileOpen(() => this.tables.sizeBytes).catch(() => undefined);
    const isUp = sizeBytes !== undefined;
    return {
      backend: "embedded",
      hasQuorum: isUp,
      sizeBytes: sizeBytes ?? 0,
      members: [{ name: "embedded", isReachable: isUp, isLeader: isUp, isLearner: false }],
    };
  }

  async close(): Promise<void> {
    if (this.isClosed) return;
    const pendingWrites = this.write(() => undefined);
    this.isClosed = true;
    for (const timer of this.leases.values()) clearTimeout(timer);
    this.changed.notify();
    await pendingWrites.finally(() => this.tables.close());
  }

  /** Nobody waits on an expiry, so one that fails, as on a full disk, is tried again. */
  private expire(lease: string): void {
    this.revokeLease(lease).catch(() => {
      if (!this.isClosed) setTimeout(() => this.expire(lease), EXPIRY_RETRY_MS).unref();
    });
  }

  private async write<T>(work: () => T): Promise<T> {
    const result = await this.whileOpen(() => this.tables.write(work));
    this.changed.notify();
    return result;
  }

  private async whileOpen<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.isClosed) throw storeClosed();
    return work();
  }
}
