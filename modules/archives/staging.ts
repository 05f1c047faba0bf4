// Writes an archive's files beside their places, so that a failure replaces none of them.
import { createHash } from "node:crypto";
import { closeSync, constants, copyFileSync, fstatSync, futimesSync, openSync } from "node:fs";
import { rmSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { dirname } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { diverted, requireOpenedAt, type Attributes, type FileState } from "../paths/state.ts";
import { dressCandidate, replace, temporaryBeside } from "../paths/write-file.ts";
import { changing } from "../paths/write.ts";
import { pacing } from "../queries/pace.ts";
import { unreadable, type Sink } from "./entry.ts";
import type { ListedFile, Selection } from "./listing.ts";
import { readArchive } from "./read.ts";

export interface Placement {
  path: string;
  listed: ListedFile;
  old: FileState | null;
  attributes: Attributes;
}

interface Candidate extends Placement {
  temporary: string;
  inode: number;
}

/** Syncs that wait together share the file system's commits. */
const SYNCS_AT_ONCE = 64;

export class Staging {
  private readonly host: Host;
  private readonly candidates: Candidate[] = [];
  private readonly descriptors = new Set<number>();

  constructor(host: Host) {
    this.host = host;
  }

  async prepare(placements: Placement[], selection: Selection): Promise<void> {
    if (placements.length === 0) return;
    const byEntry = new Map<number, Placement[]>();
    for (const placement of placements) {
      const { index } = placement.listed;
      byEntry.set(index, [...(byEntry.get(index) ?? []), placement]);
    }
    let index = -1;
    const visit = (): Sink | undefined => {
      const wanted = byEntry.get(++index);
      byEntry.delete(index);
      return wanted && this.sinkFor(wanted, selection);
    };
    await readArchive(selection, visit, this.host);
    if (byEntry.size > 0) throw unreadable(selection.source, "it changed while it was read");

    const breathe = pacing("the unpacking", this.host);
    for (let start = 0; start < this.candidates.length; start += SYNCS_AT_ONCE) {
      const some = this.candidates.slice(start, start + SYNCS_AT_ONCE);
      const endings = await Promise.allSettled(some.map(finish));
      for (const ending of endings) if (ending.status === "rejected") throw ending.reason;
      await breathe();
    }
  }

  async commit(): Promise<void> {
    const folders = new Set(this.candidates.map(({ path }) => dirname(path)));
    for (const { temporary, path } of this.candidates) {
      await changing(path, () => replace(path, temporary));
    }
    this.candidates.length = 0;
    for (const folder of folders) {
      const handle = await open(folder, constants.O_DIRECTORY);
      await handle.sync().finally(() => handle.close());
    }
  }

  discard(): void {
    for (const descriptor of this.descriptors) closeSync(descriptor);
    for (const { temporary } of this.candidates) rmSync(temporary, { force: true });
  }

  /** The first is the file itself, and any others are hard links to it, which become copies. */
  private sinkFor([first, ...others]: Placement[], { source }: Selection): Sink | undefined {
    if (!first) return undefined;
    const descriptor = this.create(first);
    const hash = createHash("sha256");
    const write = (chunk: Buffer): void => {
      hash.update(chunk);
      writeFileSync(descriptor, chunk);
    };
    const end = (): void => {
      if (hash.digest("hex") !== first.listed.digest) {
        throw unreadable(source, "it changed while it was read");
      }
      for (const other of others) {
        const copy = this.create(other);
        copyFileSync(`/proc/self/fd/${descriptor}`, `/proc/self/fd/${copy}`);
        this.close(copy);
      }
      this.close(descriptor);
    };
    return { write, end };
  }

  private create(placement: Placement): number {
    const temporary = temporaryBeside(placement.path);
    const descriptor = openSync(temporary, "wx", 0o600);
    this.descriptors.add(descriptor);
    this.candidates.push({ ...placement, temporary, inode: fstatSync(descriptor).ino });
    requireOpenedAt(descriptor, temporary);
    return descriptor;
  }

  private close(descriptor: number): void {
    this.descriptors.delete(descriptor);
    closeSync(descriptor);
  }
}

async function finish(candidate: Candidate): Promise<void> {
  const { temporary, path, inode, listed } = candidate;
  const handle = await open(temporary, constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    // The directory's owner may have put another file there since it was written.
    if (fstatSync(handle.fd).ino !== inode) throw diverted(path);
    requireOpenedAt(handle.fd, temporary);
    futimesSync(handle.fd, new Date(), new Date(listed.mtimeMs));
    await dressCandidate(handle.fd, temporary, candidate);
    await handle.sync();
  } finally {
    await handle.close();
  }
}
