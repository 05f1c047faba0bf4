// Notices wait in the store until the broker has confirmed them. Each is put there by the write that
// notes it as told, so a new leader neither loses one nor makes a second.
import { compareText } from "../../apis/fleet.ts";
import { MiB } from "../../apis/limits.ts";
import type { Cache } from "../state/cache.ts";
import type { Row } from "../state/table.ts";
import type { Operation } from "../store/store.ts";
import { noticeOf, type News } from "./notices.ts";
import type { NoticeRecord } from "./records.ts";

/** Past these, only the notices that begin and end a command are added. */
export const OUTBOX_LIMITS = { notices: 10_000, characters: 32 * MiB };
/** These keep a batch within one transaction. */
const BATCH_LIMITS = { writes: 100, characters: 100_000 };
const NUMBER_DIGITS = 15;

/** Additions to the outbox, and what goes with them, gathered for one write. */
export class Batch {
  readonly operations: Operation[] = [];
  /** For the next notice. */
  number: number;
  private readonly cache: Cache;
  private readonly cluster: string;
  private readonly room: typeof OUTBOX_LIMITS;
  private characters = 0;

  constructor(cache: Cache, cluster: string, number: number) {
    const waiting = cache.outbox.rows();
    const characters = waiting.reduce((sum, { value }) => sum + value.text.length, 0);
    this.cache = cache;
    this.cluster = cluster;
    this.number = number;
    this.room = {
      notices: OUTBOX_LIMITS.notices - waiting.length,
      characters: OUTBOX_LIMITS.characters - characters,
    };
  }

  get isFull(): boolean {
    const { writes, characters } = BATCH_LIMITS;
    return this.operations.length >= writes || this.characters >= characters;
  }

  get hasRoomInOutbox(): boolean {
    return this.room.notices > 0 && this.room.characters > this.characters;
  }

  tell(news: News): void {
    const notice = noticeOf(this.cluster, news);
    const id = String(this.number++).padStart(NUMBER_DIGITS, "0");
    this.operations.push(this.cache.outbox.put(id, notice));
    this.characters += notice.text.length;
    this.room.notices -= 1;
  }
}

/** As many as one write can remove. */
export function oldestNotices({ outbox }: Cache): Row<NoticeRecord>[] {
  const rows = outbox.rows().sort((a, b) => compareText(a.id, b.id));
  return rows.slice(0, BATCH_LIMITS.writes);
}
