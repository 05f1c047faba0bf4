// Changes to paths that are known beforehand, and so can share their waits for the disk.
import { closeSync, fsync, fsyncSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { promisify } from "node:util";
import { digestOf } from "../../apis/digest.ts";
import { MiB } from "../../apis/limits.ts";
import type { Change, Host, Preparation } from "../../engine/module/index.ts";
import { isCanonical, withOpen, type PathState, type WriteOptions } from "./state.ts";
import { openCandidate, replace, temporaryBeside } from "./write-file.ts";
import { changing, explained, makeChange, rewriteOf } from "./write.ts";

/** Both contents of each file are held in memory, and each candidate takes a descriptor. */
const MOST = { bytes: 8 * MiB, changes: 256 };
const OWNER_READS = 0o400;

const syncLater = promisify(fsync);

export class PathPreparation implements Preparation<PathState, WriteOptions> {
  private readonly stateFolder: string;
  private readonly admitted = new Set<string>();
  private bytes = 0;
  private hasChangedLink = false;
  private unprepared: Change<PathState>[] = [];
  /** By the path that each is to replace: whether it has become durable. */
  private readonly candidates = new Map<string, Promise<boolean>>();
  private readonly unsynced = new Set<string>();

  constructor(stateFolder: string) {
    this.stateFolder = stateFolder;
  }

  admit({ id, before, after }: Change<PathState>, options: WriteOptions = {}): boolean {
    if (!after || (before && before.type !== after.type) || !isPlain(options)) return false;
    // It has to be opened again to be synced.
    if ("mode" in after && !(after.mode & OWNER_READS)) return false;
    if (this.hasChangedLink || this.isAtOrUnderAdmitted(id)) return false;
    this.bytes += sizeOf(before) + sizeOf(after);
    this.hasChangedLink = before?.type === "link";
    return this.admitted.add(id).size <= MOST.changes && this.bytes <= MOST.bytes;
  }

  expect(changes: Change<PathState>[]): void {
    this.unprepared = changes;
  }

  async write(change: Change<PathState>, host: Host, options: WriteOptions = {}): Promise<void> {
    for (const expected of this.unprepared.splice(0)) await this.prepare(expected);
    const { id } = change;
    const candidate = candidateFor(id, this.stateFolder);
    const isPrepared = isPlain(options) && (await this.candidates.get(id));
    await changing(id, async () => {
      if (isPrepared) replace(id, candidate, options.inPlace !== undefined);
      else await makeChange(change, host, options, () => this.unsynced.add(id));
    });
    if (isPrepared) this.candidates.delete(id);
    this.unsynced.add(dirname(id));
  }

  finish(): void {
    for (const id of this.candidates.keys()) clearAway(id, this.stateFolder);
    for (const path of this.unsynced) {
      try {
        withOpen(path, fsyncSync);
      } catch (error) {
        throw explained(path, error);
      }
    }
  }

  /** What goes wrong here does so again when the step writes by itself, and is reported then. */
  private async prepare(change: Change<PathState>): Promise<void> {
    const rewrite = rewriteOf(change);
    if (!rewrite) return;
    const opening = openCandidate(candidateFor(change.id, this.stateFolder), rewrite);
    const descriptor = await opening.catch(() => undefined);
    const isDurable = descriptor === undefined ? Promise.resolve(false) : syncAndClose(descriptor);
    this.candidates.set(change.id, isDurable);
  }

  /** A candidate would be made before its directory is, or is made private. */
  private isAtOrUnderAdmitted(id: string): boolean {
    return this.admitted.has(id) || (id !== "/" && this.isAtOrUnderAdmitted(dirname(id)));
  }
}

/** Removes the candidate that was prepared for a path, if there is one. */
export function clearAway(id: string, stateFolder: string): void {
  try {
    if (isCanonical(dirname(id))) rmSync(candidateFor(id, stateFolder), { force: true });
  } catch {
    // Nothing reads it, so it is only litter.
  }
}

/** Its name can be worked out again after a crash, and is not that of another tend on this host. */
function candidateFor(id: string, stateFolder: string): string {
  return temporaryBeside(id, digestOf(`${stateFolder}\0${id}`).slice(0, 16));
}

async function syncAndClose(descriptor: number): Promise<boolean> {
  try {
    await syncLater(descriptor).finally(() => closeSync(descriptor));
    return true;
  } catch {
    return false;
  }
}

function isPlain({ validate, inPlace, backup }: WriteOptions): boolean {
  return !validate && !inPlace && !backup;
}

function sizeOf(state: PathState | null): number {
  return state?.type === "file" ? (state.content?.length ?? Infinity) : 0;
}
