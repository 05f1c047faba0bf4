// Reads what a watched path holds.
import { createHash } from "node:crypto";
import { closeSync, constants, lstatSync, openSync, readdirSync, readlinkSync } from "node:fs";
import { readSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { setImmediate as letEventsIn } from "node:timers/promises";
import { LRUCache } from "lru-cache";
import { Problem, systemCodeOf } from "../../apis/problem.ts";
import type { Host } from "../module/host.ts";
import type { Snapshot } from "./findings.ts";

const MOST_ENTRIES = 10_000;
const MOST_LINKS = 40;
const CHUNK_BYTES = 256 * 1024;
/** A file's clock ticks coarsely, so one that has just changed may change again unseen. */
const SETTLED_MS = 1000;
/** What tend writes before it renames it into place. */
const CANDIDATE = /^\.tend-[0-9a-f]+\.tmp$/;
const FOLDER = "folder";

type Limits = Pick<Host, "deadline" | "signal">;

const digests = new LRUCache<string, string>({ max: 2 * MOST_ENTRIES });

export interface Survey {
  root: string;
  posts: string[];
  snapshot: Snapshot;
}

/** Links are followed as far as the path itself, and not within a folder. */
export async function survey(path: string, limits: Limits): Promise<Survey> {
  const hops = hopsFrom(resolve(path));
  const root = hops.at(-1) ?? path;
  const posts = new Set([resolve(path), ...hops]);
  const entries: [string, string][] = [];
  const names = [""];
  for (const name of names) {
    const place = join(root, name);
    const signature = await signatureOf(place, limits);
    if (signature === undefined) continue;
    entries.push([name, signature]);
    if (signature !== FOLDER) continue;

    posts.add(join(place, "/"));
    const inside = (unlessGone(() => readdirSync(place)) ?? []).filter((it) => !CANDIDATE.test(it));
    if (names.length + inside.length > MOST_ENTRIES) throw tooMany(path);
    names.push(...inside.sort().map((it) => join(name, it)));
  }
  return { root, posts: [...posts], snapshot: Object.fromEntries(entries) };
}

/** Differs exactly when the content does. Undefined if nothing is there. */
export async function signatureOf(path: string, limits: Limits): Promise<string | undefined> {
  const stats = unlessGone(() => lstatSync(path));
  if (!stats) return undefined;
  if (stats.isDirectory()) return FOLDER;
  if (stats.isSymbolicLink()) return unlessGone(() => `link to ${readlinkSync(path)}`);
  if (!stats.isFile()) return "special file";

  const key = keyOf(stats);
  const digest = digests.get(key ?? "") ?? (await digestOfFile(path, limits).catch(ifGone));
  if (key !== undefined) digests.set(key, digest);
  return digest;
}

/** Each link on the way to where a path leads, and then that place, which need not exist. */
function hopsFrom(path: string): string[] {
  const hops = [withRealParents(path)];
  for (const hop of hops) {
    const isLink = hops.length < MOST_LINKS && unlessGone(() => lstatSync(hop))?.isSymbolicLink();
    const target = isLink ? unlessGone(() => readlinkSync(hop)) : undefined;
    if (target !== undefined) hops.push(withRealParents(resolve(dirname(hop), target)));
  }
  return hops;
}

function withRealParents(path: string): string {
  if (path === "/") return path;
  const parent = dirname(path);
  return join(
    unlessGone(() => realpathSync.native(parent)) ?? withRealParents(parent),
    basename(path),
  );
}

/** The files of /proc and /sys take no blocks, and change without a sign. */
function keyOf({ dev, ino, size, blocks, ctimeMs }: Stats): string | undefined {
  const isSettled = blocks > 0 && Date.now() - ctimeMs > SETTLED_MS;
  return isSettled ? [dev, ino, size, ctimeMs].join() : undefined;
}

/** Reads synchronously: a hung mount must not take up the I/O threads that the daemon shares. */
async function digestOfFile(path: string, { deadline, signal }: Limits): Promise<string> {
  const hash = createHash("sha256");
  const buffer = Buffer.allocUnsafe(CHUNK_BYTES);
  const file = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    for (;;) {
      if (signal.aborted || performance.now() >= deadline) throw tooSlow(path);
      const bytesRead = readSync(file, buffer);
      if (bytesRead === 0) return hash.digest("base64url");
      hash.update(buffer.subarray(0, bytesRead));
      await letEventsIn();
    }
  } finally {
    closeSync(file);
  }
}

function unlessGone<Result>(read: () => Result): Result | undefined {
  try {
    return read();
  } catch (error) {
    ifGone(error);
    return undefined;
  }
}

function ifGone(error: unknown): undefined {
  // A link that has just become a file is EINVAL. The kernel tells of that change too.
  if (["ENOENT", "ENOTDIR", "ELOOP", "EINVAL"].includes(systemCodeOf(error) ?? ""))
    return undefined;
  throw error;
}

function tooMany(path: string): Problem {
  const message = `${path} holds more than ${MOST_ENTRIES} files and folders`;
  return new Problem({ code: "LimitExceeded", message, remedy: "Watch a part of it." });
}

function tooSlow(path: string): Problem {
  const message = `the time was up while ${path} was being read`;
  return new Problem({ code: "Timeout", message, remedy: 'Watch less, or raise "timeout".' });
}
