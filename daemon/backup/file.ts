// A backup file: the line "tend backup 1", and then gzip of JSON lines. The first of those is the
// header, and the last counts the records and blobs between them.
import { pipeline, Readable } from "node:stream";
import { promisify } from "node:util";
import { createGzip, gunzip } from "node:zlib";
import { digestOf } from "../../apis/digest.ts";
import { MiB } from "../../apis/limits.ts";
import { messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import { parseRecord } from "../state/records.ts";
import type { Header, Snapshot, Stored } from "./snapshot.ts";

export const BACKUP_FORMAT = 1;
const FIRST_LINE = /^tend backup (\d{1,9})\n/;
const NEWLINE = 10;
const LARGEST_BYTES = 4095 * MiB;

type Line = Header | Stored | { blob: string; content: string } | { lines: number };

export interface Backup extends Snapshot {
  blobs: Map<string, Buffer>;
}

export async function* encodeBackup(snapshot: Snapshot): AsyncGenerator<Buffer> {
  yield Buffer.from(`tend backup ${BACKUP_FORMAT}\n`);
  const packed = createGzip({ chunkSize: MiB });
  // A failure reaches the reader of the last stream.
  pipeline(Readable.from(linesOf(snapshot), { objectMode: false }), packed, () => undefined);
  yield* packed as AsyncIterable<Buffer>;
}

/** Throws unless it is whole, and of a format that this tend knows. */
export async function decodeBackup(file: Buffer, name: string): Promise<Backup> {
  const [firstLine, format] = FIRST_LINE.exec(file.toString("latin1", 0, 32)) ?? [];
  if (firstLine === undefined) {
    const remedy = 'Name a file that "tend backup" wrote.';
    throw new Problem({ code: "Syntax", message: `${name} is not a backup of tend`, remedy });
  }
  if (Number(format) !== BACKUP_FORMAT) {
    const message = `${name} has format ${format ?? ""}, and this tend knows only ${BACKUP_FORMAT}`;
    throw new Problem({ code: "Refused", message, remedy: "Upgrade tend." });
  }
  try {
    const packed = file.subarray(firstLine.length);
    return backupOf(await promisify(gunzip)(packed, { maxOutputLength: LARGEST_BYTES }));
  } catch (cause) {
    if (systemCodeOf(cause) === "ERR_BUFFER_TOO_LARGE") {
      const message = `${name} unpacks to more than the ${LARGEST_BYTES / MiB} MiB that a backup may`;
      const remedy = "Delete large TaskBooks or old Runs, and take another.";
      throw new Problem({ code: "LimitExceeded", message, remedy, cause });
    }
    const message = `${name} is damaged or cut short (${messageOf(cause)})`;
    throw new Problem({
      code: "Syntax",
      message,
      remedy: "Use another copy, or an earlier backup.",
      cause,
    });
  }
}

async function* linesOf({ header, records, blobs }: Snapshot): AsyncGenerator<string> {
  const written = (line: Line): string => `${JSON.stringify(line)}\n`;
  let lines = records.length;
  yield written(header);
  for (const record of records) yield written(record);
  for await (const [blob, content] of blobs) {
    lines += 1;
    yield written({ blob, content: content.toString("base64") });
  }
  yield written({ lines });
}

function backupOf(text: Buffer): Backup {
  const records: Stored[] = [];
  const blobs = new Map<string, Buffer>();
  let header: Header | undefined;
  for (let start = 0, end = text.indexOf(NEWLINE); end >= 0; end = text.indexOf(NEWLINE, start)) {
    const line = parseRecord<Line>(text.subarray(start, end));
    start = end + 1;
    if ("keyring" in line) header = line;
    else if ("key" in line) records.push(line);
    else if ("blob" in line) blobs.set(line.blob, contentOf(line));
    else if (header && line.lines === records.length + blobs.size)
      return { header, records, blobs };
  }
  throw new Error("it does not end as it should");
}

function contentOf({ blob, content }: { blob: string; content: string }): Buffer {
  const bytes = Buffer.from(content, "base64");
  if (digestOf(bytes) !== blob) throw new Error(`the blob ${blob} does not match its digest`);
  return bytes;
}
