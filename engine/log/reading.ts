import { open, stat } from "node:fs/promises";
import { MiB } from "../../apis/limits.ts";
import type { LogEntry } from "../../apis/log.ts";
import { systemCodeOf } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import { logPath, NEWLINE } from "./files.ts";

/** More than the longest line. */
const PAGE_BYTES = MiB;
const POLL_MS = 50;

export interface LogQuery {
  journalKey: string;
  /** In bytes: 0, or the offset that an earlier page gave. */
  offset: number;
  /** How long to wait if there is nothing new. */
  waitMs: number;
}

export interface LogPage {
  entries: LogEntry[];
  /** Where the next page starts. */
  offset: number;
  hasMore: boolean;
  /** Whether there is no such log, yet or any more. */
  isMissing?: boolean;
}

export async function readLog(
  stateFolder: string,
  { journalKey, offset, waitMs }: LogQuery,
  signal: AbortSignal,
): Promise<LogPage> {
  const path = logPath(stateFolder, journalKey);
  const giveUpAt = performance.now() + waitMs;
  for (;;) {
    const page = await readPage(path, offset).catch((error: unknown) => {
      if (systemCodeOf(error) !== "ENOENT") throw error;
      return { entries: [], offset, hasMore: false, isMissing: true };
    });
    if (page.offset > offset || performance.now() >= giveUpAt || signal.aborted) return page;
    await pause(POLL_MS, signal);
  }
}

async function readPage(path: string, offset: number): Promise<LogPage> {
  const unread = (await stat(path)).size - offset;
  if (unread <= 0) return { entries: [], offset, hasMore: false };

  const file = await open(path);
  const { buffer } = await file
    .read({ buffer: Buffer.alloc(Math.min(unread, PAGE_BYTES)), position: offset })
    .finally(() => file.close());
  const isFull = unread > PAGE_BYTES;
  // Half a line is left for the next page, unless it is damage that fills this one.
  const length = buffer.lastIndexOf(NEWLINE) + 1 || (isFull ? PAGE_BYTES : 0);
  const entries = buffer.toString("utf8", 0, length).split("\n").flatMap(entryOn);
  return { entries, offset: offset + length, hasMore: isFull };
}

/** Nothing for a line that a kill cut short. */
function entryOn(line: string): LogEntry[] {
  try {
    return line.endsWith("}") ? [JSON.parse(line) as LogEntry] : [];
  } catch {
    return [];
  }
}
