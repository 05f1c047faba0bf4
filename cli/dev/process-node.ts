import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, openSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import { builtFile } from "../../daemon/installation.ts";
import { endTreeWithin } from "../../engine/process/tree.ts";
import { DevNode, worksIn } from "./dev-node.ts";
import { holdsWithin, readOrEmpty, send, statOf } from "./processes.ts";

const STOP_TIMEOUT_MS = 15_000;
const KILL_TIMEOUT_MS = 10_000;

/** A daemon on this machine itself. It leads a process group, which its etcd member is in too. */
export class ProcessNode extends DevNode {
  readonly isCut = false;

  get pid(): number | undefined {
    const group = this.group();
    return group && worksIn(this.home.folder, group) ? group : undefined;
  }

  async start(etcd: string | undefined): Promise<void> {
    if (this.pid !== undefined) {
      this.signal("SIGCONT");
      return;
    }
    this.emptyLogIfLong();
    const log = openSync(this.logFile, "a", 0o600);
    // An etcd member left by a daemon that died alone would be lost with the old group's id.
    this.signal("SIGKILL");
    const args = [builtFile("tend.cjs"), "daemon", "--data-dir", this.home.folder];
    const daemon = spawn(process.execPath, args, {
      cwd: this.home.folder,
      env: { ...process.env, ...(etcd && { TEND_ETCD: etcd }) },
      detached: true,
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    writeFileSync(this.home.path("daemon.pid"), `${daemon.pid ?? ""}\n`);
    daemon.unref();
    await once(daemon, "spawn");
  }

  signal(signal: NodeJS.Signals): void {
    const group = this.group();
    if (group && this.members(group).length > 0) send(-group, signal);
  }

  async kill(): Promise<void> {
    this.signal("SIGKILL");
    if (!(await this.hasEndedWithin(KILL_TIMEOUT_MS))) {
      const message = `${this.name} is still running after SIGKILL`;
      throw new Problem({ code: "Timeout", message, remedy: "Look for a hung disk or mount." });
    }
    rmSync(this.home.path("daemon.pid"), { force: true });
  }

  async stop(): Promise<void> {
    const { pid } = this;
    if (pid !== undefined) {
      send(pid, "SIGTERM");
      this.signal("SIGCONT");
      await this.hasEndedWithin(STOP_TIMEOUT_MS);
    }
    await this.endRest();
  }

  /** For a node whose data is to be removed, which has nothing to finish or to hand over. */
  async discard(): Promise<void> {
    const { pid } = this;
    if (pid !== undefined) {
      // Frozen, it starts nothing more while its commands are looked for.
      this.signal("SIGSTOP");
      await endTreeWithin(pid, 0);
    }
    await this.endRest();
  }

  private async endRest(): Promise<void> {
    await this.kill();
    if (!existsSync(this.home.path("services"))) return;
    const { endInstancesOf } = await import("./instances.ts");
    await endInstancesOf(this.home);
  }

  private hasEndedWithin(timeoutMs: number): Promise<boolean> {
    const group = this.group();
    if (!group) return Promise.resolve(true);
    // Going through all of the machine's processes is dear, so it waits until those seen have gone.
    let seen: number[] = [];
    return holdsWithin(timeoutMs, () => {
      if (!seen.some((pid) => this.isIn(group, pid))) seen = this.members(group);
      return seen.length === 0;
    });
  }

  private group(): number | undefined {
    const pid = Number(readOrEmpty(this.home.path("daemon.pid")));
    return pid > 1 ? pid : undefined;
  }

  /** Only those whose ids are still theirs. */
  private members(group: number): number[] {
    const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
    return pids.filter((pid) => this.isIn(group, pid));
  }

  private isIn(group: number, pid: number): boolean {
    return statOf(pid).group === group && worksIn(this.home.folder, pid);
  }
}
