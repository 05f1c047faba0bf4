import { isUtf8 } from "node:buffer";
import { constants } from "node:fs";
import { crc32 } from "node:zlib";
import type * as Yauzl from "yauzl";
import type { Entry, Source, Visitor } from "./entry.ts";

const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK } = constants;
const TYPES: Record<number, Entry["type"] | undefined> = {
  0: "file",
  [S_IFREG]: "file",
  [S_IFDIR]: "directory",
  [S_IFLNK]: "link",
};
const LONGEST_TARGET = 4096;

export async function readZip(source: Source, visitor: Visitor): Promise<void> {
  const yauzl = await import("yauzl");
  const options = { decodeStrings: false, autoClose: false };
  const zip = await ("path" in source
    ? yauzl.openPromise(source.path, options)
    : yauzl.fromBufferPromise(source.content, options));
  try {
    for await (const stored of zip.eachEntry()) {
      const entry = entryOf(stored, nameOf(stored, yauzl));
      if (stored.isEncrypted()) throw new Error(`${entry.name} is encrypted`);
      const pour = async (write: (chunk: Buffer) => void): Promise<void> => {
        let sum = 0;
        for await (const chunk of (await zip.openReadStreamPromise(
          stored,
        )) as AsyncIterable<Buffer>) {
          sum = crc32(chunk, sum);
          write(chunk);
          await visitor.pace(chunk.length);
        }
        if (sum !== stored.crc32) throw new Error(`${entry.name} is damaged`);
      };

      if (entry.type === "link") {
        if (entry.size > LONGEST_TARGET) throw new Error(`the link ${entry.name} is too long`);
        const parts: Buffer[] = [];
        await pour((chunk) => parts.push(chunk));
        entry.target = Buffer.concat(parts).toString();
      }
      const sink = visitor.visit(entry);
      if (sink) await pour((chunk) => sink.write(chunk));
      sink?.end();
      await visitor.pace(0);
    }
  } finally {
    zip.close();
  }
}

/** Programs on Unix write UTF-8 without saying so, and some on Windows write backslashes. */
function nameOf(stored: Yauzl.Entry, { getFileNameLowLevel }: typeof Yauzl): string {
  const { generalPurposeBitFlag, fileNameRaw, extraFields } = stored;
  return isUtf8(fileNameRaw)
    ? fileNameRaw.toString().replaceAll("\\", "/")
    : getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, false);
}

/** An archive from Windows has no modes. */
function entryOf(stored: Yauzl.Entry, name: string): Entry {
  const bits = stored.externalFileAttributes >>> 16;
  const type = name.endsWith("/") ? "directory" : (TYPES[bits & S_IFMT] ?? "special file");
  const mode = bits & 0o7777 || (type === "directory" ? 0o755 : 0o644);
  const mtimeMs = stored.getLastModDate().getTime();
  return { name, type, mode, mtimeMs, size: stored.uncompressedSize, target: "" };
}
