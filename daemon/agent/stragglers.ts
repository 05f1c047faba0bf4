import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { pause } from "../../apis/waiting.ts";
import { eldestMarked, endTree, identityOfProcess } from "../../engine/process/tree.ts";

/** A script that has restarted the daemon may be about to end by itself. */
const GRACE_MS = 5000;
const POLL_MS = 50;

/**
 * A command outlives a daemon that is killed. The node must not say that it has left the step while
 * that goes on, so each piece of work notes its command in a file, which need not outlast the machine.
 */
export class Stragglers {
  private readonly folder: string;
  /** What the daemon before this one left running, by the path of its note. */
  private readonly left = new Map<string, string>();

  constructor(folder: string) {
    this.folder = folder;
    for (const name of existsSync(folder) ? readdirSync(folder) : []) {
      const path = join(folder, name);
      const identity = identityIn(readFileSync(path, "utf8"));
      if (isRunning(identity)) this.left.set(path, identity);
      else rmSync(path);
    }
  }

  /** Ends its last command under the daemon before this one, if that still runs. */
  async end(work: string): Promise<void> {
    const identity = this.left.get(this.pathOf(work)) ?? "";
    for (let waitedMs = 0; waitedMs < GRACE_MS && isRunning(identity); waitedMs += POLL_MS)
      await pause(POLL_MS);
    if (isRunning(identity)) await endTree(Number.parseInt(identity));
    this.left.delete(this.pathOf(work));
  }

  forget(work: string): void {
    const path = this.pathOf(work);
    if (existsSync(path)) rmSync(path);
  }

  /** Where the engine is to keep a `CommandNote` for it. */
  pathOf(work: string): string {
    return join(this.folder, digestOf(work));
  }
}

/**
 * Written by the thread that starts the commands, and begun before each exists: a daemon can die
 * at a command's first instruction.
 */
export class CommandNote {
  private readonly path: string;

  constructor(path: string) {
    this.path = path;
  }

  willStart(mark: string): void {
    this.write(`${mark}\t`, "w");
  }

  hasStarted(pid: number): void {
    this.write(identityOf(pid) ?? "ended", "a");
  }

  private write(text: string, flag: "w" | "a"): void {
    try {
      mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      writeFileSync(this.path, text, { mode: 0o600, flag });
    } catch {
      // On a full disk the journal will say so, in a better place.
    }
  }
}

function identityIn(note: string): string {
  if (!note.endsWith("\t")) return note.slice(note.indexOf("\t") + 1);
  const pid = eldestMarked(note.trim());
  return (pid && identityOf(pid)) || "";
}

function isRunning(identity: string): boolean {
  const pid = Number.parseInt(identity);
  return pid > 1 && identityOf(pid) === identity;
}

function identityOf(pid: number): string | undefined {
  const identity = identityOfProcess(pid);
  return identity && `${identity} ${readFileSync("/proc/sys/kernel/random/boot_id", "utf8")}`;
}
