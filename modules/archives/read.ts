import { createReadStream, readSync } from "node:fs";
import { Readable } from "node:stream";
import { messageOf, Problem } from "../../apis/problem.ts";
import { formatSize } from "../../apis/schema/units.ts";
import type { Host } from "../../engine/module/index.ts";
import { withOpen } from "../paths/state.ts";
import { pacing } from "../queries/pace.ts";
import { decompressed } from "./decompress.ts";
import { unreadable, type Source, type Visitor } from "./entry.ts";
import { readTar } from "./tar.ts";
import { readZip } from "./zip.ts";

export const MOST_ENTRIES = 500_000;
const ZIP = /^504b(0304|0506)/;
const HEAD_BYTES = 8;
/** What tar may spend on an entry's headers and padding, and on those of the whole. */
const OVERHEAD = { entry: 4096, whole: 2 ** 20 };

/** Shows each entry in turn. The format is told from the content, whatever the name says. */
export async function readArchive(
  { source, maxSize }: { source: Source; maxSize: number },
  visit: Visitor["visit"],
  host: Host,
): Promise<void> {
  const breathe = pacing(`the unpacking of ${source.name}`, host);
  let room = maxSize + OVERHEAD.whole;
  let entries = 0;
  const visitor: Visitor = {
    visit(entry) {
      if (++entries > MOST_ENTRIES) throw tooMany(source);
      room += OVERHEAD.entry;
      return visit(entry);
    },
    pace(bytes) {
      room -= bytes;
      if (room < 0) throw tooLarge(source, maxSize);
      return breathe();
    },
  };

  const head = headOf(source);
  const input = ZIP.test(head) ? undefined : streamOf(source);
  try {
    await (input ? readTar(decompressed(input, head), visitor) : readZip(source, visitor));
  } catch (error) {
    const isOfHost = error instanceof Error && "syscall" in error;
    throw error instanceof Problem || isOfHost ? error : unreadable(source, messageOf(error));
  } finally {
    input?.destroy();
  }
}

function headOf(source: Source): string {
  if ("content" in source) return source.content.toString("hex", 0, HEAD_BYTES);
  const head = Buffer.alloc(HEAD_BYTES);
  const count = withOpen(source.path, (descriptor) => readSync(descriptor, head));
  return head.toString("hex", 0, count);
}

function streamOf(source: Source): Readable {
  return "content" in source ? Readable.from(source.content) : createReadStream(source.path);
}

export function tooLarge({ name }: Source, maxSize: number): Problem {
  return new Problem({
    code: "LimitExceeded",
    message: `${name} unpacks to more than the limit of ${formatSize(maxSize)} bytes`,
    remedy: 'If that is as it should be, raise "maxSize".',
  });
}

export function tooMany({ name }: Source): Problem {
  return new Problem({
    code: "LimitExceeded",
    message: `${name} has more than ${MOST_ENTRIES} entries`,
    remedy: 'Split it, or run tar in a "command".',
  });
}
