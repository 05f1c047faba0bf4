import { hasCode, messageOf } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Log } from "../log.ts";
import type { Entry, Guard, Store } from "./store.ts";

const RETRY_PAUSE_MS = 250;
const RESIGN_TIMEOUT_MS = 1000;
const RENEWALS_PER_TTL = 8;
/** Allows for a store whose clock runs faster than this one. */
const TRUSTED_SHARE_OF_TTL = 0.95;

export interface Term {
  /** Holds only during this term. Every write of a leader must carry it. */
  fence: Guard;
  /** Fires when the term ends. */
  signal: AbortSignal;
}

export interface Campaign {
  store: Store;
  /** Unique among the peers. It is the key's value while this peer leads. */
  name: string;
  key: string;
  ttlSeconds: number;
  signal: AbortSignal;
  log: Log;
  /** How long the others get to take a vacant seat before this peer tries. */
  deferMs?: () => number;
  /** Leads until the term's signal fires. Returning or throwing earlier resigns. */
  lead: (term: Term) => Promise<void>;
}

/** Stands for election, and leads whenever elected, until the signal fires. */
export async function campaign(options: Campaign): Promise<void> {
  const { signal, log } = options;
  while (!signal.aborted) {
    try {
      await standOnce(options);
    } catch (error) {
      log.warn({ reason: messageOf(error) }, "the election was interrupted");
      await pause(RETRY_PAUSE_MS, signal);
    }
  }
}

async function standOnce(options: Campaign): Promise<void> {
  const { store, name, key, ttlSeconds, signal } = options;
  const listing = await unlessAborted(store.list(key), signal);
  if (!listing) return;

  const holder = listing.entries.find((entry) => entry.key === key);
  if (holder && holder.value.toString() !== name) {
    await untilDeleted(options, listing.revision, signal);
    return;
  }
  if (holder) await unlessAborted(evict(store, holder), signal);
  const deferMs = options.deferMs?.() ?? 0;
  if (deferMs > 0) await pause(deferMs, signal);

  const askedAt = performance.now();
  const lease = await unlessAborted(store.grantLease(ttlSeconds), signal);
  if (lease === undefined) return;
  try {
    const claim = store.commit({
      guards: [{ key, createRevision: 0 }],
      operations: [{ kind: "put", key, value: Buffer.from(name), lease }],
    });
    const outcome = await unlessAborted(claim, signal);
    if (!outcome?.committed) return;
    await serveTerm(options, { lease, askedAt, revision: outcome.revision });
  } finally {
    // If this fails, the lease runs out by itself.
    await store.revokeLease(lease, { timeoutMs: RESIGN_TIMEOUT_MS }).catch(() => undefined);
  }
  // Lets the others stand first.
  await pause(RETRY_PAUSE_MS, signal);
}

/** Ends this peer's own earlier term. The key is made anew, so that term's fence fails. */
async function evict(store: Store, { key, modRevision }: Entry): Promise<void> {
  await store.commit({ guards: [{ key, modRevision }], operations: [{ kind: "delete", key }] });
}

interface Mandate {
  lease: string;
  /** When the lease was asked for, on the monotonic clock. */
  askedAt: number;
  revision: number;
}

async function serveTerm(options: Campaign, mandate: Mandate): Promise<void> {
  const { store, key, signal, log, lead } = options;
  const term = new AbortController();
  const end = (reason: string): void => {
    if (!term.signal.aborted) log.info({ reason }, "no longer the leader");
    term.abort();
  };
  const shutDown = (): void => end("shutting down");

  const watchKey = async (): Promise<void> => {
    let revision = mandate.revision;
    while (!(await untilDeleted(options, revision, term.signal))) {
      const listing = await store.list(key);
      const entry = listing.entries.find((each) => each.key === key);
      if (entry?.createRevision !== mandate.revision) return;
      revision = listing.revision;
    }
  };

  log.info({ term: mandate.revision }, "elected the leader");
  signal.addEventListener("abort", shutDown);
  if (signal.aborted) shutDown();
  void keepLease(options, mandate, term.signal, end);
  watchKey().then(
    () => end("the election key is gone"),
    (error: unknown) => end(messageOf(error)),
  );
  try {
    await lead({ fence: { key, createRevision: mandate.revision }, signal: term.signal });
  } finally {
    signal.removeEventListener("abort", shutDown);
    end("resigned");
  }
}

/** The store counts a lease from when a renewal arrives, which is never before it was sent. */
async function keepLease(
  { store, ttlSeconds }: Campaign,
  { lease, askedAt }: Mandate,
  term: AbortSignal,
  end: (reason: string) => void,
): Promise<void> {
  const trustedMs = ttlSeconds * 1000 * TRUSTED_SHARE_OF_TTL;
  let expiry: NodeJS.Timeout | undefined;
  let countedFrom = -Infinity;

  const countFrom = (sentAt: number): void => {
    if (term.aborted || sentAt < countedFrom) return;
    countedFrom = sentAt;
    clearTimeout(expiry);
    const restMs = sentAt + trustedMs - performance.now();
    expiry = setTimeout(() => end("the lease was not renewed in time"), restMs);
  };

  countFrom(askedAt);
  while (!term.aborted) {
    const sentAt = performance.now();
    // Renewals overlap, so one that a frozen member has swallowed does not hold up the next.
    store.renewLease(lease, { timeoutMs: trustedMs / 2 }).then(
      (isAlive) => (isAlive ? countFrom(sentAt) : end("the lease has ended")),
      () => undefined,
    );
    await pause(trustedMs / RENEWALS_PER_TTL, term);
  }
  clearTimeout(expiry);
}

/** Returns false if compaction has hidden what became of the key. */
async function untilDeleted(
  { store, key }: Campaign,
  afterRevision: number,
  signal: AbortSignal,
): Promise<boolean> {
  try {
    for await (const { changes } of store.watch(key, afterRevision, signal)) {
      if (changes.some((change) => change.key === key && !change.entry)) break;
    }
    return true;
  } catch (error) {
    if (hasCode(error, "Expired")) return false;
    throw error;
  }
}

/** Stops waiting when the signal fires, so that shutting down never waits for a quorum. */
function unlessAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => resolve(undefined);
    signal.addEventListener("abort", giveUp);
    if (signal.aborted) giveUp();
    void work.then(resolve, reject).finally(() => signal.removeEventListener("abort", giveUp));
  });
}
