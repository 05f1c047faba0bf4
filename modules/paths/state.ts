// What is at a path. Every module that manages files, directories or links shares this state.
import { closeSync, constants, lstatSync, openSync, readFileSync, readlinkSync } from "node:fs";
import { readSync, realpathSync } from "node:fs";
import { LIMITS } from "../../apis/limits.ts";
import { Problem, systemCodeOf } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";

export interface Attributes {
  mode: number;
  uid: number;
  gid: number;
}

export interface FileState extends Attributes {
  type: "file";
  /** Null for a file too large to hold, which can be replaced or removed but not edited. */
  content: Buffer | null;
  /** Only in a plan: why the content is not known yet. */
  doubt?: string;
}

export type PathState =
  | FileState
  | ({ type: "directory" } & Attributes)
  | { type: "link"; target: string; uid: number }
  | { type: "special file"; uid: number };

export interface WriteOptions {
  /** A command that must accept the new content, with `%s` for the file that holds it. */
  validate?: string[];
  inPlace?: boolean;
  /** Gives a link to the owner in its state. Whose it is decides whether tend follows it. */
  keepsLinkOwner?: boolean;
  linkGroup?: number;
  /** Keeps the old content in a file beside it. */
  backup?: boolean;
}

const PLAIN_ENTRY = /^(.*[^/])\/(?!\.\.?$)[^/]+$/s;
const LARGEST_CONTENT = Math.max(LIMITS.taskBookFileBytes, LIMITS.renderedBytes);

/** Does not follow a link. */
export function readPath(
  path: string,
  { withContent }: { withContent: boolean },
): PathState | null {
  let stats;
  try {
    stats = lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (systemCodeOf(error) !== "ENOTDIR") throw error;
  }
  if (!stats) return null;

  const { uid, gid } = stats;
  const mode = stats.mode & 0o7777;
  if (stats.isDirectory()) return { type: "directory", mode, uid, gid };
  if (stats.isSymbolicLink()) return { type: "link", target: readlinkSync(path), uid };
  if (!stats.isFile()) return { type: "special file", uid };
  const isRead = withContent && stats.size <= LARGEST_CONTENT;
  const { size } = stats;
  const content = isRead ? withOpen(path, (descriptor) => readWhole(descriptor, size)) : null;
  return { type: "file", mode, uid, gid, content };
}

/** Whether it exists, and is reached through no link. What lies behind one is another resource. */
export function isCanonical(path: string): boolean {
  try {
    return realpathSync.native(path) === path;
  } catch (error) {
    if (["ENOENT", "ENOTDIR", "ELOOP"].includes(systemCodeOf(error) ?? "")) return false;
    throw error;
  }
}

/** The same, for reading only. Finding out costs a system call for each part that is not known. */
export function isStillCanonical(path: string, { glimpses }: Host): boolean {
  if (glimpses?.has(canonical(path))) return true;
  const parent = PLAIN_ENTRY.exec(path)?.[1];
  const isInKnown = parent !== undefined && glimpses?.has(canonical(parent)) === true;
  const isDirectory = isInKnown && readPath(path, { withContent: false })?.type === "directory";
  if (!isDirectory && !isCanonical(path)) return false;

  glimpses?.add(canonical(path));
  if (parent !== undefined) glimpses?.add(canonical(parent));
  return true;
}

function canonical(path: string): string {
  return `canonical ${path}`;
}

/** One read is enough for a file that has the size that it was seen to have. */
function readWhole(descriptor: number, size: number): Buffer {
  const content = Buffer.allocUnsafe(size + 1);
  const length = readSync(descriptor, content, 0, content.length, 0);
  return length === size ? content.subarray(0, size) : readFileSync(descriptor);
}

/** Never follows a link, nor waits on a pipe, that was put at the path since it was looked at. */
export function withOpen<Result>(
  path: string,
  use: (descriptor: number) => Result,
  access: number = constants.O_RDONLY,
): Result {
  const descriptor = openSync(path, access | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    return use(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Whoever owns a directory on the way can swap it for a link at any moment. */
export function requireOpenedAt(descriptor: number, path: string): void {
  if (readlinkSync(`/proc/self/fd/${descriptor}`) !== path) throw diverted(path);
}

export function diverted(path: string): Problem {
  return new Problem({
    code: "Refused",
    message: `a link has taken the place of a directory above ${path}`,
    remedy: "Look at that path on the node.",
  });
}

export function wrongType(
  path: string,
  found: Pick<PathState, "type">,
  wanted: string,
  remedy?: string,
): Problem {
  return new Problem({
    code: "Refused",
    message: `${path} is a ${found.type}, not a ${wanted}`,
    remedy: remedy ?? `Correct the path, or move that ${found.type} out of the way.`,
  });
}
