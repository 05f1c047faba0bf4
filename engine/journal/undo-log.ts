import { existsSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { deserialize, serialize } from "node:v8";
import { digestOf } from "../../apis/digest.ts";
import { syncFolder, writePrivateFile } from "../../apis/private-file.ts";
import { systemCodeOf } from "../../apis/problem.ts";
import type { TaskBook } from "../job.ts";
import type { Change } from "../module/resource.ts";
import { FORMAT, journalFolder, unknownFormat } from "./folder.ts";

/** A change that is about to be made, with all that it takes to take it back. */
export interface Undoable {
  /** The name of its kind of resource. */
  kind: string;
  change: Change;
  options: unknown;
}

/**
 * The changes of a TaskBook's groups that have yet to be validated, one file for each. What is here
 * when a run starts was left by one that was cut off.
 */
export class UndoLog {
  length: number;
  private readonly folder: string;

  constructor(stateFolder: string, { namespace, name }: TaskBook) {
    this.folder = join(journalFolder(stateFolder), `undo-${digestOf(`${namespace}/${name}`)}`);
    const names = existsSync(this.folder) ? readdirSync(this.folder) : [];
    this.length = names.filter((it) => /^\d+$/.test(it)).length;
  }

  /** Durable when it returns. */
  push(undoable: Undoable): void {
    writePrivateFile(
      this.pathOf(this.length),
      serialize({ format: FORMAT, pid: process.pid, ...undoable }),
    );
    this.length += 1;
  }

  /** Whether the process that wrote it still runs, or another run has taken it over. */
  get isInUse(): boolean {
    try {
      return existsSync(`/proc/${this.read(0).pid}`);
    } catch (error) {
      if (systemCodeOf(error) === "ENOENT") return true;
      throw error;
    }
  }

  read(index: number): Undoable & { pid: number } {
    const path = this.pathOf(index);
    const stored = deserialize(readFileSync(path)) as Undoable & { format: unknown; pid: number };
    if (stored.format !== FORMAT) throw unknownFormat(path, stored.format);
    return stored;
  }

  /** Forgets all but the first `length`, last first, so that what a crash leaves has no gap. */
  truncate(length: number): void {
    if (length >= this.length) return;
    while (this.length > length) rmSync(this.pathOf(--this.length), { force: true });
    syncFolder(this.folder);
  }

  /** All at once, or a crash could have the next run take back half of what was validated. */
  clear(): void {
    if (this.length === 0) return;
    const spent = `${this.folder}.spent`;
    rmSync(spent, { recursive: true, force: true });
    renameSync(this.folder, spent);
    syncFolder(dirname(this.folder));
    rmSync(spent, { recursive: true });
    this.length = 0;
  }

  private pathOf(index: number): string {
    return join(this.folder, String(index));
  }
}
