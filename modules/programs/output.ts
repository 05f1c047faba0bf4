// Reads a program's log. Its two files are one stream, and a line may begin in the older.
import { closeSync, fstatSync, openSync, readSync } from "node:fs";
import { systemCodeOf } from "../../apis/problem.ts";

const NEWLINE = 0x0a;

export interface Output {
  text: string;
  /** Where to go on from. */
  cursor: string;
}

interface Part {
  descriptor: number;
  /** Stays with the file when it is renamed, and differs for a later one that has its inode. */
  identity: string;
  /** Where in the stream it begins and ends. */
  start: number;
  end: number;
}

/** The older first. Either may be missing. */
export function outputFiles(log: string): string[] {
  return [`${log}.1`, log];
}

/**
 * Whole lines from the cursor on, or else the last ones. Only a line that is longer than
 * `mostBytes` comes in pieces. If the cursor's place has been dropped, it starts with the oldest.
 */
export function readOutput(log: string, cursor: string | undefined, mostBytes: number): Output {
  const parts = openParts(log);
  try {
    const size = parts.at(-1)?.end ?? 0;
    const from =
      cursor === undefined ? lineStart(parts, size - mostBytes, size) : placeOf(cursor, parts);
    const bytes = bytesOf(parts, from, Math.min(size, from + mostBytes));
    const whole = bytes.lastIndexOf(NEWLINE) + 1;
    const length = whole === 0 && bytes.length === mostBytes ? mostBytes : whole;
    return { text: bytes.toString("utf8", 0, length), cursor: cursorAt(from + length, parts) };
  } finally {
    for (const { descriptor } of parts) closeSync(descriptor);
  }
}

/** The newer is opened first, so that a rotation meanwhile shows one file twice and skips none. */
function openParts(log: string): Part[] {
  const descriptors = outputFiles(log).reverse().flatMap(openIfThere).reverse();
  const parts: Part[] = [];
  for (const descriptor of descriptors) {
    const { ino, birthtimeNs, size } = fstatSync(descriptor, { bigint: true });
    const identity = `${ino}-${birthtimeNs}`;
    const start = parts.at(-1)?.end ?? 0;
    if (parts.at(-1)?.identity === identity) closeSync(descriptor);
    else parts.push({ descriptor, identity, start, end: start + Number(size) });
  }
  return parts;
}

function openIfThere(path: string): number[] {
  try {
    return [openSync(path, "r")];
  } catch (error) {
    if (systemCodeOf(error) === "ENOENT") return [];
    throw error;
  }
}

function placeOf(cursor: string, parts: Part[]): number {
  const [, identity, offset] = /^(.*):(\d+)$/.exec(cursor) ?? [];
  const part = parts.find((it) => it.identity === identity);
  if (!part) return 0;
  const place = part.start + Number(offset);
  // Somebody has emptied the file.
  return place > part.end ? part.start : place;
}

function cursorAt(place: number, parts: Part[]): string {
  const part = parts.findLast(({ start }) => start <= place);
  return part ? `${part.identity}:${place - part.start}` : "start";
}

/** Of the first line that begins at `from` or later, if one does. */
function lineStart(parts: Part[], from: number, size: number): number {
  if (from <= 0) return 0;
  const skipped = bytesOf(parts, from - 1, size - 1).indexOf(NEWLINE);
  return from + Math.max(skipped, 0);
}

function bytesOf(parts: Part[], from: number, to: number): Buffer {
  const pieces = parts.map(({ descriptor, start, end }) => {
    const first = Math.max(from, start);
    const piece = Buffer.alloc(Math.max(Math.min(to, end) - first, 0));
    return piece.subarray(0, readSync(descriptor, piece, 0, piece.length, first - start));
  });
  return Buffer.concat(pieces);
}
