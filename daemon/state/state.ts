import { digestOf } from "../../apis/digest.ts";
import { Run } from "../../apis/kinds/run.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { BuildRecord } from "../functions/records.ts";
import type { Log } from "../log.ts";
import type { RosterRecord } from "../services/records.ts";
import { Blobs, type Staged } from "../store/blobs.ts";
import type { Operation, Store, Transaction } from "../store/store.ts";
import { Cache, ONLY, refuseNewerFormat } from "./cache.ts";
import { restMsOf } from "./crowding.ts";
import { commitTogether } from "./group-commit.ts";
import { IndexBy } from "./index-by.ts";
import { CLOCK_KEY, type ObjectRecord } from "./records.ts";
import { Shuttle } from "./shuttle.ts";
import { specIn, World } from "./world.ts";

const PROBE_EVERY_MS = 1000;
const PROBE_TIMEOUT_MS = 2000;
/** Long enough for etcd to elect a leader, short enough for a client to ask twice in 10 seconds. */
const SYNC_TIMEOUT_MS = 3500;
const SYNC_TIMEOUT_WITHOUT_QUORUM_MS = 1000;
const CATCH_UP_TIMEOUT_MS = 60_000;
/** An outage shorter than this is an election, which streams sit out. */
const OUTAGE_GRACE_MS = 2500;
/** A cache that is behind the store, and has not moved for this long, is stuck. */
const STUCK_AFTER_MS = 10_000;
/** Of the writes of a crowd of nodes. */
const LONGEST_GATHERING_MS = 250;

/** Each try that fails means that another peer's write has succeeded. */
const TRIES_TO_AMEND = 100;

const BEHIND = new Problem({
  code: "Unreachable",
  message: "this peer has not caught up with the store",
  remedy: 'Read its log, and look at "tend status": a large apply needs a leader to take effect.',
});
const STOPPING = new Problem({
  code: "Unreachable",
  message: "this peer is shutting down",
  remedy: "Ask another.",
});

/** What to write, if anything, and what to return once that is done. */
export interface Amendment<Result> extends Partial<Transaction> {
  result: Result;
  /** Whether it may be one write with others, and so have the same revision as they. */
  mayShare?: boolean;
}

export const TICK: Operation = { kind: "put", key: CLOCK_KEY, value: Buffer.alloc(0) };

/** A control peer's access to the cluster's state: reads from the cache, writes to the store. */
export class State {
  readonly store: Store;
  readonly blobs: Blobs;
  readonly cache: Cache;
  /** By `namespace/taskBook`. */
  readonly runsByTaskBook: IndexBy<ObjectRecord>;
  /** By `namespace/cronJob`. */
  readonly runsByCronJob: IndexBy<ObjectRecord>;
  readonly rostersByNode: IndexBy<RosterRecord>;
  /** Those that are running. */
  readonly buildsByNode: IndexBy<BuildRecord>;
  private readonly blobHolders: { has(digest: string): boolean }[];
  /** Set while the cache cannot be expected to move, whatever the store does. */
  private standstill: Problem | undefined;
  private outage: { since: number; cause: unknown } | undefined;
  /** For each subject, the last of the amendments that wait their turn. */
  private readonly amending = new Map<string, Promise<unknown>>();
  private known: { headRevision: number; world: World } | undefined;
  private readonly clockReads = new Shuttle<undefined, number>(() =>
    this.readClock(this.outage ? SYNC_TIMEOUT_WITHOUT_QUORUM_MS : SYNC_TIMEOUT_MS),
  );
  private readonly sharedWrites = new Shuttle(
    (all: Transaction[]) => commitTogether(all, (transaction) => this.commit(transaction)),
    () => Math.min(restMsOf(this.cache), LONGEST_GATHERING_MS),
  );

  constructor(store: Store) {
    this.store = store;
    this.blobs = new Blobs(store);
    this.cache = new Cache(store, this.blobs);
    const runsBy = (field: "taskBook" | "cronJob"): IndexBy<ObjectRecord> =>
      new IndexBy(this.cache.objects, (object) => {
        const name = object.kind === Run.name ? specIn(Run, object)[field] : undefined;
        return name === undefined ? [] : [`${object.metadata.namespace ?? ""}/${name}`];
      });
    this.runsByTaskBook = runsBy("taskBook");
    this.runsByCronJob = runsBy("cronJob");
    this.rostersByNode = new IndexBy(this.cache.rosters, ({ instances }) =>
      instances.map(({ node }) => node),
    );
    this.buildsByNode = new IndexBy(this.cache.builds, ({ phase, node }) =>
      phase === "running" ? [node] : [],
    );
    this.blobHolders = [
      new IndexBy(this.cache.jobs, ({ book, inputs }) => [book, inputs]),
      new IndexBy(this.cache.results, ({ steps }) => (steps === undefined ? [] : [steps])),
      new IndexBy(this.cache.shares, ({ result }) => (result === undefined ? [] : [result])),
      new IndexBy(this.cache.rollouts, ({ settled }) =>
        settled ? [settled.book, settled.inputs] : [],
      ),
      new IndexBy(this.cache.objects, ({ body }) => Object.values(body.files ?? {})),
    ];
  }

  /** Whether this peer can serve. */
  get isWell(): boolean {
    return !this.outage && !this.standstill && this.cache.isLoaded;
  }

  /** The objects that operators write, as they are cached now. */
  get world(): World {
    const headRevision = this.cache.head.row(ONLY)?.modRevision ?? 0;
    if (this.known?.headRevision !== headRevision) {
      this.known = { headRevision, world: World.of(this.cache.objects) };
    }
    return this.known.world;
  }

  /** Keeps the cache and `isWell` current until the signal fires. */
  async run(signal: AbortSignal, log: Log): Promise<void> {
    signal.addEventListener("abort", () => {
      this.standstill = STOPPING;
      this.cache.changed.notify();
    });
    await Promise.all([this.cache.follow(signal, log), this.monitor(signal, log)]);
  }

  /** Throws if a later tend has written the store. Until it returns, nothing may be written there. */
  async checkFormat(signal: AbortSignal): Promise<void> {
    const key = this.cache.cluster.prefix + ONLY;
    while (!signal.aborted) {
      const answer = await this.store.get(key, { timeoutMs: PROBE_EVERY_MS }).then(
        (entry) => ({ entry }),
        () => undefined,
      );
      refuseNewerFormat(answer?.entry);
      if (answer) return;
      await pause(PROBE_EVERY_MS / 10, signal);
    }
  }

  /** Waits until the cache shows every write that any peer had acknowledged before this call. */
  async sync(): Promise<void> {
    await this.catchUp(await this.clockReads.take(undefined));
  }

  /** Returns whether the guards held. Either way, the cache is up to date afterwards. */
  async commit({ guards, operations }: Transaction): Promise<boolean> {
    const outcome = await this.store.commit({ guards, operations: [...operations, TICK] });
    await (outcome.committed ? this.catchUp(outcome.revision) : this.sync());
    return outcome.committed;
  }

  /** Like `commit`, but those that come in a crowd are few writes to the store. */
  async commitShared(transaction: Transaction): Promise<boolean> {
    const verdicts = await this.sharedWrites.take(transaction);
    return (await verdicts.get(transaction)) === true;
  }

  /**
   * Makes a guarded write from what is cached, deciding anew whenever a guard fails. On this peer,
   * those with one subject take turns, so that a crowd of nodes does not mostly collide.
   */
  amend<Result>(
    subject: string,
    decide: () => Amendment<Result> | Promise<Amendment<Result>>,
  ): Promise<Result> {
    const work = async (): Promise<Result> => {
      for (let tries = 0; tries < TRIES_TO_AMEND; tries++) {
        const { guards = [], operations = [], result, mayShare } = await decide();
        if (operations.length === 0) return result;
        const write = { guards, operations };
        if (await (mayShare ? this.commitShared(write) : this.commit(write))) return result;
      }
      const message = `too many are writing to ${subject} at once`;
      throw new Problem({ code: "Conflict", message, remedy: "Try again." });
    };
    const turn = (this.amending.get(subject) ?? Promise.resolve()).then(work, work).finally(() => {
      if (this.amending.get(subject) === turn) this.amending.delete(subject);
    });
    this.amending.set(subject, turn);
    return turn;
  }

  /** A blob that a record refers to cannot be collected before the next write refers to it too. */
  isReferenced(digest: string): boolean {
    return this.blobHolders.some((holders) => holders.has(digest));
  }

  /** Stores a user's file, or what was built from it. */
  putFile(content: Uint8Array): Promise<string> {
    return this.blobs.put(Buffer.from(content), this.world.settings.store.volume);
  }

  /** Stores content for a record that is about to be written, and returns its digest. */
  async pin(content: Buffer): Promise<string> {
    const digest = digestOf(content);
    return this.isReferenced(digest) ? digest : this.blobs.put(content);
  }

  /** Like `pin`, but what is small is left to writes that must be made with the record's. */
  async pinAlong(content: Buffer): Promise<Staged> {
    const digest = digestOf(content);
    this.blobs.remember(digest, content);
    return this.isReferenced(digest) ? { digest, writes: [] } : this.blobs.stage(content);
  }

  /** For streams, whose callers are better served by another peer during a long outage. */
  throwIfCutOff(): void {
    if (this.isCutOff()) throw this.standstill ?? this.outage?.cause;
  }

  /** Waits for a condition on the cache. Returns false on a timeout, and throws if cut off. */
  async until(condition: () => boolean, timeoutMs: number, signal?: AbortSignal): Promise<boolean> {
    await this.cache.changed.until(() => condition() || this.isCutOff(), timeoutMs, signal);
    if (condition()) return true;
    this.throwIfCutOff();
    return false;
  }

  async catchUp(revision: number): Promise<void> {
    const hasCaughtUp = (): boolean => this.cache.isLoaded && this.cache.revision >= revision;
    if (!(await this.until(hasCaughtUp, CATCH_UP_TIMEOUT_MS))) throw BEHIND;
  }

  isCutOff(): boolean {
    const outageMs = performance.now() - (this.outage?.since ?? Infinity);
    return this.standstill !== undefined || outageMs > OUTAGE_GRACE_MS;
  }

  private async readClock(timeoutMs: number): Promise<number> {
    try {
      const clock = await this.store.get(CLOCK_KEY, { timeoutMs });
      this.outage = undefined;
      return clock?.modRevision ?? 0;
    } catch (cause) {
      this.outage = { since: this.outage?.since ?? performance.now(), cause };
      throw cause;
    }
  }

  private async monitor(signal: AbortSignal, log: Log): Promise<void> {
    const { cache } = this;
    let hadQuorum = true;
    let lastMove = { revision: cache.revision, at: performance.now() };
    for (;;) {
      const clock = await this.readClock(PROBE_TIMEOUT_MS).catch(() => undefined);
      if (signal.aborted) return;
      const hasQuorum = clock !== undefined;
      if (hasQuorum && !hadQuorum) log.info({}, "the store is back");
      if (hadQuorum && !hasQuorum) {
        log.warn({ reason: messageOf(this.outage?.cause) }, "the store does not answer");
      }
      hadQuorum = hasQuorum;

      const isWaiting = hasQuorum && clock > cache.revision && !cache.isRolling;
      if (!isWaiting || cache.revision !== lastMove.revision) {
        lastMove = { revision: cache.revision, at: performance.now() };
      }
      this.standstill = performance.now() - lastMove.at > STUCK_AFTER_MS ? BEHIND : undefined;
      cache.changed.notify();
      await pause(hasQuorum ? PROBE_EVERY_MS : PROBE_EVERY_MS / 10, signal);
    }
  }
}
