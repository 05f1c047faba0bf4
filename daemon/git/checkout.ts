// A commit's files on disk, for the manifest loader. tend writes them itself, so that no attribute,
// filter or hook has a say, and the bytes are those that were committed.
import { existsSync, mkdirSync, rmdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { LRUCache } from "lru-cache";
import { MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { refName, runGit } from "./command.ts";
import { entriesFor, EXECUTABLE, LINK, parseTree, SUBMODULE, type Entry } from "./tree.ts";

const BYTES_AT_ONCE = 16 * MiB;
const LONGEST_LINK = 4096;

export interface Wanted {
  /** The mirror's. */
  folder: string;
  /** Which of its checkouts to use. */
  name: string;
  /** A commit or a tree. */
  tree: string;
  path: string;
}

export interface Checkout {
  root: string;
  submodules: string[];
}

/** What each checkout holds, so that only the difference is written. */
const written = new LRUCache<string, Map<string, Entry>>({ max: 100 });
const linkTargets = new LRUCache<string, string>({ max: 10_000 });

/** It stays as it is until the next call for that checkout. */
export async function checkOut({ folder, name, tree, path }: Wanted): Promise<Checkout> {
  const listing = await runGit(folder, (git) => git.cmd`ls-tree -r -l -z ${refName(tree)}`);
  const all = parseTree(listing.toString());
  const links = await targetsOf(folder, all);
  const entries = entriesFor(path, all, links);
  const wanted = new Map(entries.flatMap((it) => (it.mode === SUBMODULE ? [] : [[it.path, it]])));

  const root = join(folder, name);
  const before = written.get(root);
  // If this fails halfway, the next call starts from nothing.
  written.delete(root);
  if (!before) rmSync(root, { recursive: true, force: true });
  mkdirSync(root, { recursive: true, mode: 0o700 });

  // No link exists while files are written, so none is written through one.
  const isKept = ({ path, blob, mode }: Entry, other?: Map<string, Entry>): boolean =>
    mode !== LINK && other?.get(path)?.blob === blob && other.get(path)?.mode === mode;
  for (const entry of before?.values() ?? []) if (!isKept(entry, wanted)) remove(root, entry.path);
  const fresh = [...wanted.values()].filter(
    // A file that someone removed must not pass for one that has left git.
    (entry) => !isKept(entry, before) || !existsSync(join(root, entry.path)),
  );
  for (const entry of fresh) mkdirSync(dirname(join(root, entry.path)), { recursive: true });
  const files = fresh.filter(({ mode }) => mode !== LINK);
  for await (const [{ path, mode }, content] of contentsOf(folder, files)) {
    writeFileSync(join(root, path), content, { mode: mode === EXECUTABLE ? 0o700 : 0o600 });
  }
  for (const { path, mode } of fresh) {
    if (mode === LINK) symlinkSync(links.get(path) ?? "", join(root, path));
  }

  written.set(root, wanted);
  return { root, submodules: entries.flatMap((it) => (it.mode === SUBMODULE ? it.path : [])) };
}

async function targetsOf(folder: string, entries: Entry[]): Promise<Map<string, string>> {
  const links = entries.filter(({ mode }) => mode === LINK);
  // What cannot be read is taken to lead outside.
  const targets = new Map(links.map(({ path, blob }) => [path, linkTargets.get(blob) ?? "/"]));
  const unread = links.filter(({ blob, bytes }) => !linkTargets.has(blob) && bytes < LONGEST_LINK);
  for await (const [{ path, blob }, content] of contentsOf(folder, unread)) {
    const target = /^[^\0]+$/.test(content.toString()) ? content.toString() : "/";
    linkTargets.set(blob, target);
    targets.set(path, target);
  }
  return targets;
}

/** Many to a process, which is far quicker than one each. */
async function* contentsOf(folder: string, entries: Entry[]): AsyncGenerator<[Entry, Buffer]> {
  for (const batch of inBatches(entries)) {
    const input = batch.map(({ blob }) => `${blob}\n`).join("");
    const output = await runGit(folder, (git) => git.cmd`cat-file --batch`, { input });
    let offset = 0;
    for (const entry of batch) {
      const header = `${entry.blob} blob ${entry.bytes}\n`;
      const start = offset + header.length;
      if (output.toString("latin1", offset, start) !== header) {
        const message = `git cannot read ${entry.path} from this peer's copy of the repository`;
        throw new Problem({ code: "Environment", message, remedy: `Remove ${folder} there.` });
      }
      yield [entry, output.subarray(start, start + entry.bytes)];
      offset = start + entry.bytes + 1;
    }
  }
}

function inBatches(entries: Entry[]): Entry[][] {
  const batches: Entry[][] = [];
  let bytes = Infinity;
  for (const entry of entries) {
    if ((bytes += entry.bytes) > BYTES_AT_ONCE) {
      batches.push([]);
      bytes = entry.bytes;
    }
    batches.at(-1)?.push(entry);
  }
  return batches;
}

/** With the folders that this leaves empty, since a file may be about to take the name of one. */
function remove(root: string, path: string): void {
  rmSync(join(root, path), { force: true });
  try {
    for (let above = dirname(path); above !== "."; above = dirname(above)) {
      rmdirSync(join(root, above));
    }
  } catch {
    // It holds other files.
  }
}
