// A run's log is one file on its node, with a LogEntry in JSON on each line.
import { closeSync, fstatSync, openSync, readdirSync, readSync, rmSync } from "node:fs";
import { statSync, writeSync } from "node:fs";
import { join } from "node:path";
import { MiB } from "../../apis/limits.ts";
import { makePrivate } from "../journal/folder.ts";
import { surplusOf } from "../journal/retention.ts";

export const LOG_RETENTION = {
  runs: 200,
  /** Of earlier runs together, when a new one starts. */
  bytes: 256 * MiB,
} as const;

export const NEWLINE = 0x0a;

export function logPath(stateFolder: string, journalKey: string): string {
  return join(logsFolder(stateFolder), `${encodeURIComponent(journalKey)}.jsonl`);
}

/** Opens a run's log for appending, and makes room for it. */
export function openLogFile(stateFolder: string, journalKey: string): number {
  const path = logPath(stateFolder, journalKey);
  makePrivate(logsFolder(stateFolder));
  dropOldest(logsFolder(stateFolder), path);
  const descriptor = openSync(path, "a+", 0o600);
  try {
    if (isTorn(descriptor)) writeSync(descriptor, "\n");
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

function logsFolder(stateFolder: string): string {
  return join(stateFolder, "logs");
}

/** Whether a kill has left half a line, which must not swallow the next. */
function isTorn(descriptor: number): boolean {
  const { size } = fstatSync(descriptor);
  const last = Buffer.alloc(1, NEWLINE);
  if (size > 0) readSync(descriptor, last, 0, 1, size - 1);
  return last[0] !== NEWLINE;
}

function dropOldest(folder: string, spared: string): void {
  const others = readdirSync(folder)
    .map((name) => join(folder, name))
    .filter((path) => path !== spared)
    .map((path) => {
      const { mtimeMs: time, size: bytes } = statSync(path);
      // A Run is named after its TaskBook.
      return { path, time, bytes, taskBook: path.replace(/-[^-/]*$/, "") };
    })
    .sort((a, b) => b.time - a.time);
  for (const { path } of surplusOf(others, LOG_RETENTION)) rmSync(path);
}
