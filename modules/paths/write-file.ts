import { randomBytes } from "node:crypto";
import { closeSync, constants, fchmodSync, fchownSync, fstatSync, fsyncSync } from "node:fs";
import { ftruncateSync, openSync, renameSync, rmSync, writeFileSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";
import { Problem, systemCodeOf } from "../../apis/problem.ts";
import { failureOf, type Host } from "../../engine/module/index.ts";
import { runAsUser } from "../accounts/acting.ts";
import { backupNameOf, copyInto } from "./backups.ts";
import { copyExtendedAttributes } from "./extended-attributes.ts";
import {
  requireOpenedAt,
  withOpen,
  type Attributes,
  type FileState,
  type WriteOptions,
} from "./state.ts";

export interface Rewrite<Content = Buffer> {
  path: string;
  old: FileState | null;
  content: Content;
  attributes: Attributes;
}

/** Content that is too large to hold, which fills a file itself. */
type Filler = (descriptor: number) => Promise<void>;

/** Hidden, and with an ending that no `conf.d` takes in. */
export function temporaryBeside(path: string, mark = randomBytes(8).toString("hex")): string {
  return join(dirname(path), `.tend-${mark}.tmp`);
}

/**
 * Access is narrowed before the owner changes, so that nobody gains what neither state gives.
 * The mode comes last, because a change of owner clears the set-id bits.
 */
export function setAttributes(descriptor: number, { mode, uid, gid }: Attributes): void {
  const now = fstatSync(descriptor);
  if (now.uid !== uid || now.gid !== gid) {
    fchmodSync(descriptor, now.mode & mode);
    try {
      fchownSync(descriptor, uid, gid);
    } catch (error) {
      fchmodSync(descriptor, now.mode & 0o7777);
      throw error;
    }
  }
  fchmodSync(descriptor, mode);
}

export async function writeContent(
  rewrite: Rewrite<Buffer | Filler>,
  host: Host,
  { validate, inPlace, backup }: WriteOptions,
): Promise<void> {
  const { path, old, content } = rewrite;
  const writeInPlace =
    old && inPlace && Buffer.isBuffer(content)
      ? (): void => overwrite({ ...rewrite, content }, old)
      : undefined;
  if (writeInPlace && !validate) {
    if (backup) await backUp(rewrite);
    writeInPlace();
    return;
  }

  const candidate = temporaryBeside(path);
  try {
    await writeCandidate(candidate, rewrite);
    if (validate) await runValidation(validate, candidate, path, host);
    if (backup) await backUp(rewrite);
    if (writeInPlace) writeInPlace();
    else replace(path, candidate, inPlace !== undefined);
  } finally {
    rmSync(candidate, { force: true });
  }
}

async function backUp({ path, old }: Pick<Rewrite, "path" | "old">): Promise<void> {
  if (!old) return;
  const content = old.content ?? ((descriptor: number) => copyInto(descriptor, path));
  await writeCandidate(backupNameOf(path), { path, old, content, attributes: old });
}

async function writeCandidate(candidate: string, rewrite: Rewrite<Buffer | Filler>): Promise<void> {
  const descriptor = await openCandidate(candidate, rewrite);
  try {
    fsyncSync(descriptor);
  } finally {
    closeSync(descriptor);
  }
}

/** Makes it whole, and gives its descriptor, which is yet to be synced. */
export async function openCandidate(
  candidate: string,
  rewrite: Rewrite<Buffer | Filler>,
): Promise<number> {
  const { content } = rewrite;
  const descriptor = openSync(candidate, "wx", 0o600);
  try {
    requireOpenedAt(descriptor, candidate);
    if (Buffer.isBuffer(content)) writeFileSync(descriptor, content);
    else await content(descriptor);
    await dressCandidate(descriptor, candidate, rewrite);
    return descriptor;
  } catch (error) {
    closeSync(descriptor);
    throw error;
  }
}

/** A candidate is private until it has its final owner, ACL and mode. */
export async function dressCandidate(
  descriptor: number,
  candidate: string,
  { path, old, attributes }: Omit<Rewrite, "content">,
): Promise<void> {
  // A change of owner drops file capabilities, so it comes before they are copied.
  setAttributes(descriptor, { ...attributes, mode: 0o600 });
  if (old) await copyExtendedAttributes(path, candidate);
  fchmodSync(descriptor, attributes.mode);
}

async function runValidation(
  words: string[],
  candidate: string,
  path: string,
  host: Host,
): Promise<void> {
  const argv = words.map((word) => word.split("%s").join(candidate));
  const result = await runAsUser(undefined, { argv }, host);
  if (result.rc === 0) return;
  throw new Problem(failureOf(`${path} was left as it was: its validation`, result));
}

export function replace(path: string, candidate: string, hasInPlace = false): void {
  try {
    renameSync(candidate, path);
  } catch (cause) {
    if (systemCodeOf(cause) !== "EBUSY") throw cause;
    throw new Problem({
      code: "Environment",
      message: `${path} is a mount point, so it cannot be replaced`,
      remedy: hasInPlace
        ? 'Add "inPlace: true" to write into the file itself.'
        : 'Write another path, and copy that with a "file" step that has "from" and "inPlace".',
      cause,
    });
  }
}

function overwrite({ path, content, attributes }: Rewrite, old: FileState): void {
  const write = (descriptor: number): void => {
    requireOpenedAt(descriptor, path);
    setAttributes(descriptor, { ...attributes, mode: old.mode & attributes.mode });
    try {
      writeFromStart(descriptor, content);
    } catch (error) {
      // The blocks of the old content are still the file's, so this works on a full disk.
      if (old.content) writeFromStart(descriptor, old.content);
      setAttributes(descriptor, old);
      throw error;
    }
    fchmodSync(descriptor, attributes.mode);
    fsyncSync(descriptor);
  };
  withOpen(path, write, constants.O_WRONLY);
}

function writeFromStart(descriptor: number, content: Buffer): void {
  for (let done = 0; done < content.length;) {
    done += writeSync(descriptor, content, done, content.length - done, done);
  }
  ftruncateSync(descriptor, content.length);
}
