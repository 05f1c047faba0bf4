// Reads files and answers for queries, within a bound.
import { isUtf8 } from "node:buffer";
import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { LIMITS, MiB } from "../../apis/limits.ts";
import { Problem, systemCodeOf } from "../../apis/problem.ts";
import { Unknowable, type Host } from "../../engine/module/index.ts";
import { PATH } from "../paths/kind.ts";

export const MOST_BYTES = LIMITS.capturedOutputBytes;
const CHUNK_BYTES = 64 * 1024;

export type Encoding = "utf-8" | "latin1" | "base64";

/** A regular file's content, piece by piece. The files of /proc claim a size of 0. */
export function* chunksOf(id: string, host: Host, lastBytes = Infinity): Generator<Buffer> {
  const planned = host.overlay(PATH).get(id);
  if (planned?.type === "file") {
    if (!planned.content) throw new Unknowable(`depends on what will be in ${id}`);
    yield planned.content.subarray(Math.max(0, planned.content.length - lastBytes));
    return;
  }
  // Neither a link nor a pipe that was put there since it was looked at may hold it up.
  const descriptor = openSync(id, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const room = Buffer.allocUnsafe(CHUNK_BYTES);
    let position = Math.max(0, fstatSync(descriptor).size - lastBytes);
    for (;;) {
      const count = readSync(descriptor, room, 0, room.length, position);
      if (count === 0) return;
      position += count;
      yield Buffer.from(room.subarray(0, count));
    }
  } finally {
    closeSync(descriptor);
  }
}

export function wholeOf(id: string, host: Host): Buffer {
  const gathered = new Gathered(id);
  for (const chunk of chunksOf(id, host)) gathered.add(chunk);
  return gathered.bytes;
}

/** The end of a file, as text to search. Empty if it has gone, as a log does when it is rotated. */
export function endOf(id: string, host: Host): string {
  const chunks: Buffer[] = [];
  let size = 0;
  try {
    for (const chunk of chunksOf(id, host, MOST_BYTES)) {
      chunks.push(chunk);
      size += chunk.length;
      if (size >= MOST_BYTES) break;
    }
  } catch (error) {
    if (systemCodeOf(error) !== "ENOENT") throw error;
  }
  const bytes = Buffer.concat(chunks);
  // A cut may go through a character.
  return cleaned(bytes.toString(size >= MOST_BYTES || isUtf8(bytes) ? "utf8" : "latin1"));
}

/** Without a byte-order mark, and with lines that end as on Unix. */
export function cleaned(text: string): string {
  return text.replace(/^\uFEFF/, "").replaceAll("\r\n", "\n");
}

export function encodingOf(bytes: Buffer): Encoding {
  return isUtf8(bytes) && !bytes.includes(0) ? "utf-8" : "base64";
}

export class Gathered {
  private readonly what: string;
  private readonly chunks: Buffer[] = [];
  private size = 0;

  constructor(what: string) {
    this.what = what;
  }

  get bytes(): Buffer {
    return Buffer.concat(this.chunks);
  }

  add(chunk: Buffer): void {
    this.chunks.push(chunk);
    this.size += chunk.length;
    if (this.size <= MOST_BYTES) return;
    throw new Problem({
      code: "LimitExceeded",
      message: `${this.what} holds more than ${MOST_BYTES / MiB} MiB, which is too much for a result`,
      remedy: 'Pick out what is needed with a "readOnly" command.',
    });
  }
}
