import { spawn } from "node:child_process";
import {
  closeSync,
  openSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { MiB } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Home } from "../../daemon/home/home.ts";
import { builtFile } from "../../daemon/installation.ts";

const STOP_TIMEOUT_MS = 15_000;
const KILL_TIMEOUT_MS = 10_000;
const POLL_MS = 20;
const LONGEST_LOG_BYTES = 10 * MiB;

/** A daemon of a dev cluster. It leads a process group, which its etcd member is in too. */
export class DevNode {
  readonly home: Home;

  constructor(home: Home) {
    this.home = home;
  }

  get name(): string {
    return this.home.settings.name;
  }

  get logFile(): string {
    return this.home.path("daemon.log");
  }

  /** The daemon's process id, if it is running or frozen. */
  get pid(): number | undefined {
    const group = this.group();
    return group && this.isOurs(group) ? group : undefined;
  }

  get isFrozen(): boolean {
    return statOf(this.pid ?? 0).state === "T";
  }

  start(environment: NodeJS.ProcessEnv): void {
    if (this.pid !== undefined) return this.signal("SIGCONT");
    const size = statSync(this.logFile, { throwIfNoEntry: false })?.size ?? 0;
    const log = openSync(this.logFile, size > LONGEST_LOG_BYTES ? "w" : "a", 0o600);
    // An etcd member left by a daemon that died alone would be lost with the old group's id.
    this.signal("SIGKILL");
    const args = [builtFile("tend.cjs"), "daemon", "--data-dir", this.home.folder];
    const daemon = spawn(process.execPath, args, {
      cwd: this.home.folder,
      env: { ...process.env, ...environment },
      detached: true,
      stdio: ["ignore", log, log],
    });
    closeSync(log);
    writeFileSync(this.home.path("daemon.pid"), `${daemon.pid ?? ""}\n`);
    daemon.unref();
  }

  /** Signals the daemon and its etcd member, after making sure that the ids are still theirs. */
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
    await this.kill();
  }

  lastWords(): string {
    return readOrEmpty(this.logFile).trimEnd().split("\n").slice(-4).join("\n");
  }

  private async hasEndedWithin(timeoutMs: number): Promise<boolean> {
    const group = this.group();
    const deadline = performance.now() + timeoutMs;
    while (group && this.members(group).length > 0) {
      if (performance.now() > deadline) return false;
      await pause(POLL_MS);
    }
    return true;
  }

  private group(): number | undefined {
    const pid = Number(readOrEmpty(this.home.path("daemon.pid")));
    return pid > 1 ? pid : undefined;
  }

  private members(group: number): number[] {
    const pids = readdirSync("/proc").map(Number).filter(Number.isInteger);
    return pids.filter((pid) => statOf(pid).group === group && this.isOurs(pid));
  }

  /** The daemon and etcd both have this node's folder among their arguments. */
  private isOurs(pid: number): boolean {
    const args = readOrEmpty(`/proc/${pid}/cmdline`).split("\0");
    return args.some((arg) => arg === this.home.folder || arg.includes(`=${this.home.folder}/`));
  }
}

function statOf(pid: number): { state: string | undefined; group: number } {
  const stat = readOrEmpty(`/proc/${pid}/stat`);
  const [state, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  return { state, group: Number(group) };
}

function readOrEmpty(path: string): string {
  try {
    return readFileSync(path, "utf8");
  } catch {
    return "";
  }
}

function send(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It has just ended.
  }
}
