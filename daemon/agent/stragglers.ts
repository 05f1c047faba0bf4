import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { pause } from "../../apis/waiting.ts";
import { endTree, identityOfProcess } from "../../engine/process/tree.ts";

/** A script that has restarted the daemon may be about to end by itself. */
const GRACE_MS = 5000;
const POLL_MS = 50;

/**
 * A command outlives a daemon that is killed. The node must not say that it has left the step while
 * that goes on, so the command is noted in a file, which need not outlast the machine.
 */
export class Stragglers {
  private readonly path: string;
  private left: string;

  constructor(path: string) {
    this.path = path;
    this.left = existsSync(path) ? readFileSync(path, "utf8") : "";
  }

  note(pid: number): void {
    try {
      writeFileSync(this.path, identityOf(pid) ?? "", { mode: 0o600 });
    } catch {
      // On a full disk the journal will say so, in a better place.
    }
  }

  /** Ends the last command of the daemon before this one, if that still runs. */
  async end(): Promise<void> {
    const { left } = this;
    const pid = Number.parseInt(left);
    const isRunning = (): boolean => pid > 1 && identityOf(pid) === left;
    for (let waitedMs = 0; waitedMs < GRACE_MS && isRunning(); waitedMs += POLL_MS)
      await pause(POLL_MS);
    if (isRunning()) await endTree(pid);
    this.left = "";
  }
}

function identityOf(pid: number): string | undefined {
  const identity = identityOfProcess(pid);
  return identity && `${identity} ${readFileSync("/proc/sys/kernel/random/boot_id", "utf8")}`;
}
