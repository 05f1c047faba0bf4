import { hasCode, messageOf, Problem } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { Log } from "../log.ts";
import type { Blobs } from "../store/blobs.ts";
import type { Batch, Entry, Store } from "../store/store.ts";
import { History, type Snapshot } from "./history.ts";
import { CACHED, LEADER_KEY, parseRecord, STORE_FORMAT } from "./records.ts";
import type * as records from "./records.ts";
import type { Table } from "./table.ts";
import { Tables } from "./tables.ts";

const RETRY_PAUSE_MS = 200;

/** The id of the only row of a table that has one. */
export const ONLY = "current";

interface DecodedChange {
  table: Table<unknown>;
  id: string;
  loaded: { entry: Entry; value: unknown } | undefined;
}

interface DecodedBatch {
  revision: number;
  changes: DecodedChange[];
  /** It is a whole listing, which replaces all that came before. */
  isListing: boolean;
}

/**
 * A control peer's copy of the cluster's state, fed by one watch. While a change set is being
 * rolled forward the copy stands still, so no reader ever sees half of one.
 */
export class Cache extends Tables {
  readonly history = new History();
  readonly changed = new Notifier();
  /** The store's revision that the tables show. */
  revision = 0;
  /** Whether a committed change set is waiting to be rolled forward. */
  isRolling = false;
  leader: string | undefined;

  private readonly store: Store;
  private readonly blobs: Blobs;
  private held: DecodedBatch[] = [];

  constructor(store: Store, blobs: Blobs) {
    super();
    this.store = store;
    this.blobs = blobs;
  }

  get isLoaded(): boolean {
    return this.cluster.row(ONLY) !== undefined;
  }

  snapshot(id: string): Snapshot | undefined {
    const object = this.objects.row(id);
    return object && { object, status: this.statuses.row(id) };
  }

  /** Follows the store until the signal fires. Throws if the store is of a newer format. */
  async follow(signal: AbortSignal, log: Log): Promise<void> {
    let cursor: number | undefined;
    let lastReason = "";
    while (!signal.aborted) {
      try {
        if (cursor === undefined) {
          const { entries, revision } = await this.store.list(CACHED);
          const changes = entries.map((entry) => ({ key: entry.key, entry }));
          await this.receive({ revision, changes }, true);
          cursor = revision;
        }
        for await (const batch of this.store.watch(CACHED, cursor, signal)) {
          await this.receive(batch, false);
          cursor = batch.revision;
        }
      } catch (error) {
        if (hasCode(error, "Refused")) throw error;
        if (hasCode(error, "Expired", "NotFound")) cursor = undefined;
        const reason = messageOf(error);
        const isNews =
          reason !== lastReason && !hasCode(error, "NoQuorum", "Expired", "Unreachable");
        log[isNews ? "error" : "debug"]({ reason }, "the cache cannot follow the store");
        lastReason = reason;
        await pause(RETRY_PAUSE_MS, signal);
      }
    }
  }

  private async receive(batch: Batch, isListing: boolean): Promise<void> {
    refuseNewerFormat(batch.changes.find(({ key }) => key === this.cluster.prefix + ONLY)?.entry);
    const changes: DecodedChange[] = [];
    for (const { key, entry } of batch.changes) {
      const table = this.tableOf(key);
      if (!table) continue;
      const loaded = entry && { entry, value: await this.decode(table, entry) };
      changes.push({ table, id: key.slice(table.prefix.length), loaded });
    }

    const leader = batch.changes.find(({ key }) => key === LEADER_KEY);
    if (leader || isListing) this.leader = leader?.entry?.value.toString();
    const head = changes.find(({ table }) => table === this.head);
    const { staged } = (head?.loaded?.value ?? {}) as records.HeadRecord;
    if (head || isListing) this.isRolling = staged !== undefined;

    if (isListing) this.held = [];
    this.held.push({ revision: batch.revision, changes, isListing });
    if (!this.isRolling) this.publish(this.held.splice(0));
    this.changed.notify();
  }

  private async decode(table: Table<unknown>, entry: Entry): Promise<unknown> {
    if (table !== this.objects) return parseRecord(entry.value);
    const record = parseRecord<records.ObjectRecord>(entry.value);
    if (record.bodyBlob === undefined) return record;
    return { ...record, body: parseRecord(await this.blobs.get(record.bodyBlob)) };
  }

  private publish(batches: DecodedBatch[]): void {
    this.history.trim();
    const published = batches.flatMap((batch) => this.apply(batch));
    // A large set writes the head with each of its parts, and many who hear of that look at all objects.
    const lastHead = published.findLast(({ table }) => table === this.head);
    for (const change of published) {
      if (change.table !== this.head || change === lastHead) change.table.announce(change.id);
    }
  }

  private apply({ revision, changes, isListing }: DecodedBatch): DecodedChange[] {
    const all = isListing ? [...this.removalOfEverything(), ...changes] : changes;
    const touched = changes.filter(
      ({ table }) => table === this.objects || table === this.statuses,
    );
    const before = new Map(touched.map(({ id }) => [id, this.snapshot(id)]));

    for (const { table, id, loaded } of all) table.load(id, loaded);
    this.revision = revision;
    if (isListing) {
      this.history.restart(revision);
      return all;
    }
    for (const [id, snapshot] of before) {
      this.history.add({ revision, id, before: snapshot, after: this.snapshot(id) });
    }
    return all;
  }

  private removalOfEverything(): DecodedChange[] {
    return this.tables.flatMap((table) =>
      table.rows().map(({ id }) => ({ table, id, loaded: undefined })),
    );
  }
}

export function refuseNewerFormat(cluster: Pick<Entry, "value"> | undefined): void {
  const format = cluster && parseRecord<records.ClusterRecord>(cluster.value).format;
  if (format === undefined || format <= STORE_FORMAT) return;
  throw new Problem({
    code: "Refused",
    message: `the store has format ${format}, and this tend knows only ${STORE_FORMAT}`,
    remedy: "Upgrade tend on this peer.",
  });
}
