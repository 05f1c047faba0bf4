import { surplusOfAudit } from "../access/audit.ts";
import { PinReader } from "../runs/jobs.ts";
import { INVITES, parseRecord, RECEIPTS, type InviteRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Controller, Leadership } from "./controller.ts";

const RECEIPT_KEPT_MS = 600_000;
/** Sweeps must be further apart than an upload is from the apply that refers to it. */
const SHORTEST_SWEEP_INTERVAL_MS = 60_000;
const KEYS_AT_ONCE = 100;
/** A busy store is compacted sooner, so that its size does not depend on the rate of writes. */
const MOST_REVISIONS = 10_000;
const CHECK_EVERY_MS = 5000;

/** Keeps the store small: compacts its history, and drops what nothing refers to any more. */
export function upkeepController(leadership: Leadership): Controller {
  const { state, term } = leadership;
  const { store, blobs, cache } = state;
  let lastPass = { at: performance.now(), revision: cache.revision };
  let lastSweepAt = performance.now();
  let receiptsSeen = new Map<string, number>();

  async function oldReceipts(): Promise<string[]> {
    const { entries } = await store.list(RECEIPTS, { keysOnly: true });
    const now = performance.now();
    receiptsSeen = new Map(entries.map(({ key }) => [key, receiptsSeen.get(key) ?? now]));
    return [...receiptsSeen].filter(([, at]) => now - at > RECEIPT_KEPT_MS).map(([key]) => key);
  }

  return {
    name: "upkeep",
    keys: () => ["store"],
    watch: (enqueue) => [cache.head.subscribe(() => enqueue("store"))],
    reconcile: async () => {
      const { compactEvery } = state.world.settings.store;
      const waitMs = lastPass.at + compactEvery - performance.now();
      const isBusy = cache.revision - lastPass.revision >= MOST_REVISIONS;
      if (waitMs > 0 && !isBusy) return Math.min(waitMs, CHECK_EVERY_MS);

      const spent = [
        ...(await oldReceipts()),
        ...(await expiredInvites(state)),
        ...(await surplusOfAudit(store, state.world.settings.audit)),
      ];
      while (spent.length > 0) {
        const keys = spent.splice(0, KEYS_AT_ONCE);
        await leadership.write(
          [],
          keys.map((key) => ({ kind: "delete", key })),
        );
      }
      if (performance.now() - lastSweepAt >= SHORTEST_SWEEP_INTERVAL_MS) {
        await blobs.sweep(await referencedBlobs(state), term.fence);
        lastSweepAt = performance.now();
      }
      // etcd counts what the last pass dropped as free, and so is defragmented, only after a write.
      await state.commit({ guards: [term.fence], operations: [] });
      // One interval of history stays, so that a peer which was briefly away need not list afresh.
      await store.compact(lastPass.revision);
      lastPass = { at: performance.now(), revision: cache.revision };
      return Math.min(compactEvery, CHECK_EVERY_MS);
    },
  };
}

async function expiredInvites({ store }: State): Promise<string[]> {
  const { entries } = await store.list(INVITES);
  const now = new Date().toISOString();
  return entries
    .filter(({ value }) => parseRecord<InviteRecord>(value).expiresAt < now)
    .map(({ key }) => key);
}

export async function referencedBlobs(state: State): Promise<Set<string>> {
  await state.sync();
  const { objects, jobs, results, shares, rollouts, delegations, builds } = state.cache;
  const pinningJobs = [
    ...jobs.rows().map(({ value }) => value),
    ...rollouts.rows().flatMap(({ value }) => value.settled ?? []),
  ];
  const digests = [
    ...objects
      .rows()
      .flatMap(({ value }) => [value.bodyBlob, ...Object.values(value.body.files ?? {})]),
    ...pinningJobs.flatMap(({ book, inputs }) => [book, inputs]),
    ...results.rows().map(({ value }) => value.steps),
    ...delegations.rows().flatMap(({ value }) => [value.commission, value.reply]),
    ...shares.rows().map(({ value }) => value.result),
    ...state.cache.tofuStates.rows().map(({ value }) => value.saved?.blob),
    ...builds.rows().flatMap(({ value }) => [value.artifact, value.log]),
  ];
  const referenced = new Set(digests.filter((digest) => digest !== undefined));

  const pins = new PinReader(state.blobs);
  for (const job of pinningJobs) {
    for (const digest of Object.values((await pins.book(job)).files ?? {})) referenced.add(digest);
  }
  return referenced;
}
