// tar's own extractor guards against what a folder already holds, and takes over twice as long.
// This folder starts empty, and has no symbolic link until every file is written.
import { linkSync, mkdirSync, realpathSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { Parser } from "tar/parse";
import type { ReadEntry } from "tar/read-entry";

interface Member {
  entry: ReadEntry;
  content: Buffer[];
}

function membersOf(tar: Buffer): Member[] {
  const members: Member[] = [];
  const failures: Error[] = [];
  const parser = new Parser({
    strict: true,
    onReadEntry(entry) {
      const content: Buffer[] = [];
      members.push({ entry, content });
      entry.on("data", (chunk) => content.push(chunk));
    },
  });
  parser.on("error", (error: Error) => failures.push(error));
  parser.end(tar);
  if (failures[0]) throw failures[0];
  return members;
}

export function unpack(tar: Buffer, into: string): void {
  const folder = realpathSync.native(into);
  const made = new Set([folder]);
  const links: { path: string; target: string }[] = [];

  function placeOf(name: string): string {
    const path = resolve(folder, name);
    if (path === folder || path.startsWith(`${folder}/`)) return path;
    throw new Error(`${name} leads out of the artifact`);
  }

  for (const { entry, content } of membersOf(tar)) {
    const { type, linkpath = "", mode = 0o644 } = entry;
    const path = placeOf(entry.path);
    const parent = type === "Directory" ? path : dirname(path);
    if (!made.has(parent)) mkdirSync(placeOf(parent), { recursive: true });
    made.add(parent);
    if (type === "SymbolicLink") links.push({ path, target: linkpath });
    else if (type === "Link") linkSync(placeOf(linkpath), path);
    else if (type !== "Directory") {
      writeFileSync(path, Buffer.concat(content), { flag: "wx", mode: mode & 0o755 });
    }
  }
  // Their parents are all real folders by now, so no link can be made through another.
  for (const { path, target } of links) symlinkSync(target, path);
}
