/** A key's value. Revisions count the store's transactions, and only grow. */
export interface Entry {
  key: string;
  value: Buffer;
  createRevision: number;
  modRevision: number;
}

/** A condition on a key. A key that is absent has the revision 0. */
export type Guard = { key: string; modRevision: number } | { key: string; createRevision: number };

export type Operation =
  | { kind: "put"; key: string; value: Buffer; lease?: string }
  | { kind: "delete"; key: string }
  | { kind: "deletePrefix"; prefix: string };

/** Applied whole, and only if every guard holds. No key is written twice. */
export interface Transaction {
  guards: Guard[];
  operations: Operation[];
}

export type Outcome = { committed: true; revision: number } | { committed: false };

/** What a transaction may hold, in guards, in operations, and in bytes of keys and values. */
export const TRANSACTION_LIMITS = { guards: 120, operations: 120, bytes: 1024 * 1024 } as const;

export interface Listing {
  /** In the order of their keys, all as they were at `revision`. */
  entries: Entry[];
  revision: number;
}

/** What one transaction did under a watched prefix. A deleted key has no entry. */
export interface Batch {
  revision: number;
  changes: { key: string; entry: Entry | undefined }[];
}

export interface StoreStatus {
  backend: "etcd" | "embedded";
  /** Whether a write could succeed now. */
  hasQuorum: boolean;
  sizeBytes: number;
  /** The embedded store has none. */
  quotaBytes?: number;
  isFull?: boolean;
  members: { name: string; isReachable: boolean; isLeader: boolean; isLearner: boolean }[];
}

export interface CallOptions {
  /** How long to keep trying. The default is 6 seconds. */
  timeoutMs?: number;
}

/**
 * Reads are linearizable and a transaction is applied at most once, however often it is sent.
 * A call that cannot be answered in time throws the Problem `NoQuorum`; for `commit` that means the
 * outcome is unknown.
 */
export interface Store {
  get(key: string, options?: CallOptions): Promise<Entry | undefined>;

  /** With `keysOnly`, each value is empty. */
  list(prefix: string, options?: CallOptions & { keysOnly?: boolean }): Promise<Listing>;

  commit(transaction: Transaction, options?: CallOptions): Promise<Outcome>;

  /**
   * Yields every change after a revision, in order and once, through any outage, until the signal
   * fires. Throws the Problem `Expired` if those changes have been compacted away.
   */
  watch(prefix: string, afterRevision: number, signal: AbortSignal): AsyncIterable<Batch>;

  /** Returns the lease's id. Keys put with it are deleted when it expires or is revoked. */
  grantLease(ttlSeconds: number): Promise<string>;

  /** Returns false if the lease has ended. */
  renewLease(lease: string, options?: CallOptions): Promise<boolean>;

  revokeLease(lease: string, options?: CallOptions): Promise<void>;

  /** Forgets history before a revision. Watching after that revision still works. */
  compact(revision: number): Promise<void>;

  /** Answers within about two seconds, and never throws. */
  status(): Promise<StoreStatus>;

  close(): Promise<void>;
}
