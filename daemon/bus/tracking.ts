// Watches the work of open commands, and tells of it. It needs no broker.
import { digestOf } from "../../apis/digest.ts";
import type { Cache } from "../state/cache.ts";
import type { Row } from "../state/table.ts";
import { newsOfCommand } from "./notices.ts";
import type { Batch } from "./outbox.ts";
import type { CommandRecord } from "./records.ts";
import { standingOf, type Standing } from "./work.ts";

/** The least time between two notices of one command's progress. */
export const PROGRESS_EVERY_MS = 250;
/** A status shows new work only once its controller has seen it. */
const UNSEEN_MS = 30_000;
const GONE: Standing = {
  phase: "failed",
  message: "its work has been deleted, so how that ended is unknown",
};

export class Tracker {
  private readonly cache: Cache;
  /** When each record was first looked at, and when its work was first missed. */
  private readonly seenAt = new WeakMap<CommandRecord, number>();
  private readonly missedAt = new WeakMap<CommandRecord, number>();

  constructor(cache: Cache) {
    this.cache = cache;
  }

  /** Returns the ids of the records that the batch changes. */
  track(batch: Batch): string[] {
    const rows = this.cache.openCommands.rows();
    rows.sort((a, b) => a.createRevision - b.createRevision);
    return rows.filter((row) => !batch.isFull && this.advance(row, batch)).map(({ id }) => id);
  }

  private advance({ id, value: record }: Row<CommandRecord>, batch: Batch): boolean {
    const { openCommands, spentCommands } = this.cache;
    const found = standingOf(this.cache, record);
    if (record.stage === "begun" && !found) return false;
    const standing = found ?? (msSince(this.missedAt, record) > UNSEEN_MS ? GONE : undefined);
    const told: CommandRecord = { ...record, stage: "told" };
    if (record.stage !== "told") batch.tell(newsOfCommand(told, "accepted"));

    if (standing && standing.phase !== "running") {
      batch.tell(newsOfCommand(told, "done", standing));
      batch.operations.push(openCommands.remove(id), spentCommands.put(id, told));
      return true;
    }
    const digest = digestOf(JSON.stringify(standing ?? "")).slice(0, 16);
    const isRested = !record.progress || msSince(this.seenAt, record) >= PROGRESS_EVERY_MS;
    if (standing && digest !== record.progress?.digest && isRested && batch.hasRoomInOutbox) {
      told.progress = { number: (record.progress?.number ?? 0) + 1, digest };
      batch.tell(newsOfCommand(told, "progress", standing));
    } else if (record.stage === "told") {
      return false;
    }
    batch.operations.push(openCommands.put(id, told));
    return true;
  }
}

function msSince(times: WeakMap<CommandRecord, number>, record: CommandRecord): number {
  const since = times.get(record) ?? performance.now();
  times.set(record, since);
  return performance.now() - since;
}
