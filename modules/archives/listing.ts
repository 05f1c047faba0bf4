// What an archive would put where. All of it is checked before anything is written.
import { createHash } from "node:crypto";
import { Problem } from "../../apis/problem.ts";
import { quoted } from "../../apis/values/value.ts";
import type { Host } from "../../engine/module/index.ts";
import { foldersAbove, isAmong } from "../paths/members.ts";
import type { Entry, Sink, Source, StoredOwners } from "./entry.ts";
import { MOST_ENTRIES, readArchive, tooLarge, tooMany } from "./read.ts";

export interface Selection {
  source: Source;
  strip: number;
  include: string[] | undefined;
  exclude: string[];
  maxSize: number;
  /** Whether its owners, all of its modes, and links that lead out are taken as they are. */
  isTrusted?: boolean;
}

export interface ListedFile {
  type: "file";
  mode: number;
  mtimeMs: number;
  size: number;
  digest: string;
  /** Which entry holds its content. A hard link has that of an earlier one. */
  index: number;
}

export type Listed = (
  ListedFile | { type: "directory"; mode: number } | { type: "link"; target: string }
) & { owners?: StoredOwners };

/** By path from the folder, each directory before what is in it. */
export type Listing = Map<string, Listed>;

/** No set-id bits, and nothing that others may write to. */
const SAFE_BITS = 0o755;
const MOST_LINKS = 40;
const LONGEST_NAME = 4096;

export async function listArchive(selection: Selection, host: Host): Promise<Listing> {
  const { source, maxSize, isTrusted } = selection;
  const listing: Listing = new Map();
  const files = new Map<string, ListedFile>();
  let [index, bytes] = [-1, 0];

  const visit = (entry: Entry): Sink | undefined => {
    const { type, mtimeMs, size, target } = entry;
    const mode = entry.mode & (isTrusted ? 0o7777 : SAFE_BITS);
    const names = namesIn(entry.name, source);
    const path = placeOf(names, selection);
    index += 1;

    let listed: Listed | undefined;
    if (type === "file") listed = { type, mode, mtimeMs, size, digest: "", index };
    else if (type === "hard link") listed = files.get(namesIn(target, source).join("/"));
    else if (type === "link") listed = { type, target };
    else if (type === "directory") listed = { type, mode: isTrusted ? mode : mode | 0o700 };
    if (listed && isTrusted) listed.owners = entry.owners;
    if (listed?.type === "file") files.set(names.join("/"), listed);

    if (path !== undefined) {
      const fault = type === "hard link" ? "is a hard link to none of its files" : `is a ${type}`;
      if (!listed) throw refusal(source, path, fault);
      if (path.includes("\uFFFD")) throw refusal(source, path, "has a name that is not UTF-8");
      add(listing, path, listed, source);
      bytes += listed.type === "file" ? listed.size : 0;
      if (bytes > maxSize) throw tooLarge(source, maxSize);
    }
    return type === "file" && listed?.type === "file" ? digestInto(listed) : undefined;
  };
  await readArchive(selection, visit, host);

  for (const [path, listed] of listing) {
    if (listed.type === "link" && !isTrusted && leadsOut(path, listing)) {
      throw refusal(source, path, `is a link to ${quoted(listed.target)}, outside the directory`);
    }
  }
  return listing;
}

function digestInto(file: ListedFile): Sink {
  const hash = createHash("sha256");
  return { write: (chunk) => hash.update(chunk), end: () => (file.digest = hash.digest("hex")) };
}

function namesIn(name: string, source: Source): string[] {
  const names = name.split("/").filter((it) => it !== "" && it !== ".");
  const isOdd = name.length > LONGEST_NAME || name.includes("\0");
  if (!isOdd && !name.startsWith("/") && !names.includes("..")) return names;
  throw new Problem({
    code: "Refused",
    message: `${source.name} names ${quoted(name)}, which is not a path within the directory`,
    remedy: "Nothing was unpacked. Find out where this archive came from.",
  });
}

function placeOf(names: string[], { strip, include, exclude }: Selection): string | undefined {
  const path = names.slice(strip).join("/");
  const isWanted = path !== "" && (!include || isAmong(path, include)) && !isAmong(path, exclude);
  return isWanted ? path : undefined;
}

/** A later entry of the same name wins, as with tar. */
function add(listing: Listing, path: string, listed: Listed, source: Source): void {
  for (const folder of foldersAbove(path)) {
    const above = listing.get(folder) ?? { type: "directory", mode: SAFE_BITS };
    if (above.type !== "directory") throw refusal(source, path, `lies behind a ${above.type}`);
    listing.set(folder, above);
  }
  const earlier = listing.get(path) ?? listed;
  if (earlier.type !== listed.type) {
    throw refusal(source, path, `is both a ${earlier.type} and a ${listed.type}`);
  }
  if (listing.set(path, listed).size > MOST_ENTRIES) throw tooMany(source);
}

/** Follows the archive's own links, since `a/..` is above the folder if `a` leads to its top. */
function leadsOut(link: string, listing: Listing): boolean {
  const ahead = link.split("/");
  const reached: string[] = [];
  let links = 0;
  for (let name = ahead.shift(); name !== undefined; name = ahead.shift()) {
    if (name === ".." && reached.pop() === undefined) return true;
    if (name === "" || name === "." || name === "..") continue;
    const listed = listing.get([...reached, name].join("/"));
    if (listed?.type !== "link") reached.push(name);
    else if (listed.target.startsWith("/") || ++links > MOST_LINKS) return true;
    else ahead.unshift(...listed.target.split("/"));
  }
  return false;
}

function refusal({ name }: Source, path: string, fault: string): Problem {
  return new Problem({
    code: "Refused",
    message: `${quoted(path)} in ${name} ${fault}`,
    remedy: 'Nothing was unpacked. If you trust the archive, list that path under "exclude".',
  });
}
