import { setImmediate } from "node:timers/promises";
import { hasCode, messageOf, Problem } from "../../apis/problem.ts";
import { Notifier } from "../../apis/waiting.ts";
import type { LocalCalls } from "../api/local-calls.ts";
import type { Gossip } from "../gossip/index.ts";
import type { Log } from "../log.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { State } from "../state/state.ts";
import type { Term } from "../store/election.ts";
import type { Guard, Operation, Transaction } from "../store/store.ts";
import { batchesOf } from "../store/transaction.ts";

const FIRST_BACKOFF_MS = 10;
const LONGEST_BACKOFF_MS = 10_000;
const LONGEST_SLEEP_MS = 3_600_000;

/** What controllers work with. It is good for one term. */
export class Leadership {
  readonly name: string;
  readonly state: State;
  readonly gossip: Gossip;
  readonly term: Term;
  readonly peer: PeerParts;
  readonly calls: LocalCalls;

  constructor(peer: PeerParts, state: State, gossip: Gossip, term: Term, calls: LocalCalls) {
    this.peer = peer;
    this.calls = calls;
    this.name = peer.home.settings.name;
    this.state = state;
    this.gossip = gossip;
    this.term = term;
  }

  /** A fenced write. Throws `Conflict` if the term is over or a guard fails. */
  async write(guards: Guard[], operations: Operation[]): Promise<void> {
    if (await this.state.commit({ guards: [this.term.fence, ...guards], operations })) return;
    const message = "the state changed while it was being reconciled";
    throw new Problem({ code: "Conflict", message, remedy: "It is reconciled again." });
  }

  /** Writes these in order, each whole and as many together as fit. `guards` hold for them all. */
  async writeAll(writes: readonly Transaction[], guards: Guard[] = []): Promise<void> {
    for (const batch of batchesOf(writes)) {
      await this.write([...guards, ...batch.guards], batch.operations);
    }
  }

  /** Writes an object's status and its Events, unless the status is that already. */
  async setStatus(id: string, status: object, also: Operation[] = []): Promise<void> {
    const { objects, statuses } = this.state.cache;
    if (JSON.stringify(statuses.get(id)) === JSON.stringify(status)) return;
    await this.write(
      [objects.unchanged(id), statuses.unchanged(id)],
      [statuses.put(id, status), ...also],
    );
  }
}

/** Level-triggered: `reconcile` looks at how things are, and is safe to run at any time. */
export interface Controller {
  name: string;
  /** All the keys that there are, for the start of a term. */
  keys(): string[];
  /** Arranges for keys to be queued when what they depend on changes. Returns the undoing. */
  watch(enqueue: (key: string) => void): (() => void)[];
  /** May return the time after which to come back. */
  reconcile(key: string): Promise<number | undefined>;
}

/** Reconciles one key at a time, in the order queued, until the signal fires. */
export async function runController(
  controller: Controller,
  { state, term: { signal } }: Leadership,
  log: Log,
): Promise<void> {
  const queue = new Set(controller.keys());
  const timers = new Map<string, NodeJS.Timeout>();
  const failures = new Map<string, number>();
  const queued = new Notifier();
  const enqueue = (key: string): void => {
    queue.add(key);
    queued.notify();
  };

  const reconcile = async (key: string): Promise<number | undefined> => {
    try {
      // The write that failed may have been made after all.
      if (failures.has(key)) await state.sync();
      const againInMs = await controller.reconcile(key);
      failures.delete(key);
      return againInMs;
    } catch (error) {
      const count = failures.get(key) ?? 0;
      failures.set(key, count + 1);
      const level = hasCode(error, "Conflict", "NoQuorum", "Unreachable") ? "debug" : "error";
      log[level]({ controller: controller.name, key, reason: messageOf(error) }, "will try again");
      return Math.min(FIRST_BACKOFF_MS * 2 ** count, LONGEST_BACKOFF_MS);
    }
  };

  const subscriptions = controller.watch(enqueue);
  while (!signal.aborted) {
    const [key] = queue;
    if (key === undefined) {
      await queued.until(() => queue.size > 0, LONGEST_SLEEP_MS, signal);
      continue;
    }
    queue.delete(key);
    clearTimeout(timers.get(key));
    timers.delete(key);
    const againInMs = await reconcile(key);
    if (againInMs !== undefined) {
      timers.set(key, setTimeout(enqueue, Math.min(againInMs, LONGEST_SLEEP_MS), key));
    }
    // A long queue must not keep gossip and the lease waiting.
    await setImmediate();
  }
  for (const unsubscribe of subscriptions) unsubscribe();
  timers.forEach(clearTimeout);
}
