import { fsyncSync, mkdirSync, readFileSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { lchownSync, lstatSync, realpathSync, symlinkSync, unlinkSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import { failureOf, requestAs, type Change, type Host } from "../../engine/module/index.ts";
import { actingUser } from "../accounts/acting.ts";
import { requireEntitled, type Deed } from "./entitlement.ts";
import {
  diverted,
  requireOpenedAt,
  withOpen,
  type Attributes,
  type PathState,
  type WriteOptions,
} from "./state.ts";
import { setAttributes, temporaryBeside, writeContent, type Rewrite } from "./write-file.ts";

const REMEDIES: Record<string, string | undefined> = {
  EACCES: "Run tend as a user who may write there.",
  EPERM: "Run tend as root to give files away, and check that the file is not immutable.",
  ENOSPC: "Free some space on that disk.",
  EDQUOT: "Free some space, or raise the quota.",
  EROFS: "Mount that file system read-write.",
};

export function writePath(
  change: Change<PathState>,
  host: Host,
  options: WriteOptions,
): Promise<void> {
  return changing(change.id, async () => {
    await requireEntitled(change.id, deedOf(change), host);
    await makeChange(change, host, options).catch((error: unknown) => {
      const isGoneAlready = change.after === null && systemCodeOf(error) === "ENOENT";
      if (!isGoneAlready) throw error;
    });
    withOpen(dirname(change.id), fsyncSync);
  });
}

function deedOf({ before, after }: Change<PathState>): Deed {
  if (before?.type === "directory" && after?.type === "directory") return "attributes";
  if (before?.type !== "file" || after?.type !== "file") return "entry";
  return !after.content || before.content?.equals(after.content) ? "attributes" : "content";
}

/** Does work at a path that is still where it was found, and says in users' words why it fails. */
export async function changing<Result>(
  path: string,
  work: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    // An id has no link among its parents. One that is there by now could lead anywhere.
    if (realpathSync.native(dirname(path)) !== dirname(path)) throw diverted(path);
    return await work();
  } catch (cause) {
    throw explained(path, cause);
  }
}

export function explained(path: string, cause: unknown): unknown {
  const code = systemCodeOf(cause);
  if (code === undefined) return cause;
  return new Problem({
    code: "Environment",
    message: `cannot change ${path}: ${messageOf(cause).replace(/ '.*/s, "")}`,
    remedy: REMEDIES[code] ?? "Check that path on the node.",
    cause,
  });
}

/** Makes new attributes durable, or notes that this is still to be done. */
type Sync = (descriptor: number) => void;

/** The directory that it is in is left to be synced. */
export async function makeChange(
  change: Change<PathState>,
  host: Host,
  options: WriteOptions,
  sync: Sync = fsyncSync,
): Promise<void> {
  const { id, before, after } = change;
  if (!after) {
    if (before?.type !== "directory") unlinkSync(id);
    else await removeTree(id, host);
  } else if (after.type === "link") {
    if (before?.type === "directory") rmdirSync(id);
    replaceLink(
      id,
      after.target,
      options.keepsLinkOwner ? after.uid : undefined,
      options.linkGroup,
    );
  } else if (after.type === "directory") {
    if (before) changeAttributes(id, after, sync);
    else makeDirectory(id, after, sync);
  } else if (after.type === "file") {
    const rewrite = rewriteOf(change);
    if (rewrite) await writeContent(rewrite, host, options);
    else changeAttributes(id, after, sync);
  }
}

/** Undefined unless it gives a file new content. */
export function rewriteOf({ id, before, after }: Change<PathState>): Rewrite | undefined {
  const old = before?.type === "file" ? before : null;
  if (after?.type !== "file" || !after.content || old?.content?.equals(after.content))
    return undefined;
  return { path: id, old, content: after.content, attributes: after };
}

export function changeAttributes(
  path: string,
  attributes: Attributes,
  sync: Sync = fsyncSync,
): void {
  withOpen(path, (descriptor) => {
    requireOpenedAt(descriptor, path);
    setAttributes(descriptor, attributes);
    sync(descriptor);
  });
}

function makeDirectory(path: string, attributes: Attributes, sync: Sync): void {
  try {
    mkdirSync(path, 0o700);
  } catch (error) {
    // Another process may have made it since it was read.
    if (systemCodeOf(error) !== "EEXIST" || !lstatSync(path).isDirectory()) throw error;
    return changeAttributes(path, attributes, sync);
  }
  try {
    changeAttributes(path, attributes, sync);
  } catch (error) {
    rmdirSync(path);
    throw error;
  }
}

function replaceLink(path: string, target: string, owner: number | undefined, group = -1): void {
  const temporary = temporaryBeside(path);
  symlinkSync(target, temporary);
  try {
    if (owner !== undefined) lchownSync(temporary, owner, group);
    renameSync(temporary, path);
  } catch (error) {
    unlinkSync(temporary);
    throw error;
  }
}

async function removeTree(path: string, host: Host): Promise<void> {
  const mounted = mountPoints().find((point) => `${point}/`.startsWith(`${path}/`));
  if (mounted !== undefined) {
    throw new Problem({
      code: "Refused",
      message: `a file system is mounted at ${mounted}, and removing ${path} would empty it`,
      remedy: "Unmount it first.",
    });
  }
  const user = await actingUser(host);
  if (!user) {
    rmSync(path, { recursive: true });
    return;
  }
  // What is in it may not all be the user's to remove.
  const result = await host.run(requestAs(user, { argv: ["/bin/rm", "-rf", "--", path] }, host));
  if (result.rc !== 0) throw new Problem(failureOf(`the removal of ${path}`, result));
}

function mountPoints(): string[] {
  const unescape = (_: string, octal: string): string => String.fromCharCode(parseInt(octal, 8));
  return readFileSync("/proc/self/mountinfo", "utf8")
    .split("\n")
    .flatMap((mount) => mount.split(" ")[4]?.replace(/\\([0-7]{3})/g, unescape) ?? []);
}
