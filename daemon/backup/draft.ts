import { digestOf } from "../../apis/digest.ts";
import { journalKeyOf } from "../runs/run-records.ts";
import { ONLY, refuseNewerFormat } from "../state/cache.ts";
import { parseRecord, serializeRecord, type ObjectRecord } from "../state/records.ts";
import { newEpoch } from "../state/seed.ts";
import type { Row, Table } from "../state/table.ts";
import { Tables } from "../state/tables.ts";
import { World } from "../state/world.ts";
import type { Operation } from "../store/store.ts";
import type { Header, Snapshot, Stored } from "./snapshot.ts";

/** Later than all that a snapshot has, and no later than anything in the store that it goes to. */
export const AFTER_ALL = 1;

export type Put = Extract<Operation, { kind: "put" }>;

/** A snapshot on its way into another store, where no revision means what it did. */
export class Draft extends Tables {
  readonly header: Header;
  /** The records that no table has. */
  others: Stored[] = [];
  /** Blobs that it has come to need, by digest. */
  readonly newBlobs = new Map<string, Buffer>();

  private constructor(header: Header) {
    super();
    this.header = header;
  }

  static async of(
    { header, records }: Snapshot,
    readBlob: (digest: string) => Promise<Buffer>,
  ): Promise<Draft> {
    const draft = new Draft(header);
    for (const record of records) draft.take(record);
    const cluster = draft.cluster.get(ONLY);
    refuseNewerFormat(cluster && { value: serializeRecord(cluster) });
    for (const { id, value } of draft.objects.rows()) {
      if (value.bodyBlob === undefined) continue;
      draft.set(draft.objects, id, { ...value, body: parseRecord(await readBlob(value.bodyBlob)) });
    }
    draft.detachFromItsStore();
    return draft;
  }

  get world(): World {
    return World.of(this.objects);
  }

  /** A row that is there keeps its place in time. */
  set<Value>(table: Table<Value>, id: string, value: Value): void {
    const now = this.header.revision + 0.5;
    const { createRevision = now, editRevision: modRevision = now } = table.row(id) ?? {};
    table.load(id, { entry: { createRevision, modRevision }, value });
  }

  drop<Value>(table: Table<Value>, isMeant: (row: Row<Value>) => boolean = () => true): void {
    for (const { id } of table.rows().filter(isMeant)) table.load(id, undefined);
  }

  addBlob(content: Buffer): string {
    this.newBlobs.set(digestOf(content), content);
    return digestOf(content);
  }

  /** All but the cluster's record and the head, which make a store count as filled. */
  writes(): Put[] {
    const ordered: Table<unknown>[] = [
      this.objects,
      this.jobs,
      this.applied,
      this.shares,
      this.delegations,
    ];
    const tables = this.tables.filter((it) => it !== this.cluster && it !== this.head);
    const rows = tables.flatMap((table) =>
      table.rows().map(({ id, value, createRevision, editRevision }) => {
        const stored = table === this.objects ? asStored(value as ObjectRecord) : (value as object);
        const $revisions = [createRevision, editRevision].map(this.scaled);
        return {
          key: table.prefix + id,
          value: ordered.includes(table) ? { ...stored, $revisions } : stored,
        };
      }),
    );
    return [...rows, ...this.others].map(({ key, value }) => ({
      kind: "put",
      key,
      value: serializeRecord(value),
    }));
  }

  private readonly scaled = (revision: number): number => revision / (this.header.revision + 1);

  private take(record: Stored): void {
    const { key, value, created: createRevision, edited: modRevision } = record;
    const table = this.tableOf(key);
    table?.load(key.slice(table.prefix.length), { entry: { createRevision, modRevision }, value });
    if (!table) this.others.push(record);
  }

  /** Every record that names a revision has to be dealt with here. */
  private detachFromItsStore(): void {
    const { scaled, jobs, cursors, ledger, rollouts, cluster } = this;
    for (const row of jobs.rows()) {
      const pinnedAt = row.value.pinnedAt && scaled(row.value.pinnedAt);
      this.set(jobs, row.id, { ...row.value, pinnedAt, journalKey: journalKeyOf(this, row) });
    }
    const rescaled = <Dated extends { revision: number }>(dated: Dated): Dated => ({
      ...dated,
      revision: scaled(dated.revision),
    });
    for (const { id, value } of cursors.rows()) this.set(cursors, id, rescaled(value));
    for (const { id, value } of ledger.rows()) this.set(ledger, id, rescaled(value));
    for (const { id, value } of rollouts.rows()) {
      const { settled, halts } = value;
      this.set(rollouts, id, {
        ...value,
        settled: settled && rescaled(settled),
        halts: halts?.map(rescaled),
      });
    }
    this.drop(this.syncs, ({ id }) => !id.endsWith("/approved"));
    this.drop(this.turn);
    for (const { id, value } of cluster.rows())
      this.set(cluster, id, { ...value, epoch: newEpoch() });
  }
}

function asStored(record: ObjectRecord): ObjectRecord {
  return record.bodyBlob === undefined ? record : { ...record, body: { spec: "" } };
}
