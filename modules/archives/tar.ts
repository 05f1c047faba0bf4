import type { ReadEntry } from "tar";
import { isCompressed } from "./decompress.ts";
import type { Entry, Visitor } from "./entry.ts";

const TYPES: Record<string, Entry["type"] | undefined> = {
  File: "file",
  OldFile: "file",
  ContiguousFile: "file",
  Directory: "directory",
  GNUDumpDir: "directory",
  SymbolicLink: "link",
  Link: "hard link",
};
const NOT_AN_ARCHIVE = "it is neither a tar nor a zip file";

export async function readTar(chunks: AsyncIterable<Buffer>, visitor: Visitor): Promise<void> {
  const { Parser } = await import("tar/parse");
  const parser = new Parser({ strict: true, brotli: false, zstd: false });
  const seen = { bytes: 0, entry: false, end: false };
  // The parser works within `write`, so what a listener throws comes out there.
  parser.on("error", (error: Error) => {
    throw seen.entry ? error : new Error(NOT_AN_ARCHIVE);
  });
  parser.on("eof", () => (seen.end = true));
  parser.on("ignoredEntry", (entry: ReadEntry) => {
    if (entry.type !== "TapeVolumeHeader") visitor.visit(entryOf(entry));
  });
  parser.on("entry", (entry: ReadEntry) => {
    seen.entry = true;
    const sink = visitor.visit(entryOf(entry));
    entry.on("end", () => sink?.end());
    entry.on("data", (chunk) => sink?.write(chunk));
  });

  for await (const chunk of chunks) {
    // The parser would decompress that too, beyond the reach of any limit.
    if (seen.bytes === 0 && isCompressed(chunk.toString("hex", 0, 8))) {
      throw new Error("it is compressed twice");
    }
    seen.bytes += chunk.length;
    // What follows the end is still read, since the checksum of a compressed stream comes last.
    if (!seen.end) parser.write(chunk);
    await visitor.pace(chunk.length);
  }
  if (seen.end) return;
  parser.end();
  throw new Error(seen.entry ? "it is cut short" : NOT_AN_ARCHIVE);
}

function entryOf(entry: ReadEntry): Entry {
  const { path, type, mode = 0o644, mtime, size, linkpath = "", uid, gid, uname, gname } = entry;
  // The content of a sparse file is a map of its holes, and only GNU's tar can read that.
  const isSparse = /(^|\/)GNUSparseFile\.\d+\//.test(path);
  const known = isSparse ? undefined : TYPES[type];
  const mtimeMs = mtime?.getTime() ?? 0;
  const owners = { uid, gid, uname, gname };
  return {
    name: path,
    type: known ?? "special file",
    mode,
    mtimeMs,
    size,
    target: linkpath,
    owners,
  };
}
