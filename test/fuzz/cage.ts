// Checks inputs in a child process, which is ended if one of them takes too much time or memory.
import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { MiB } from "../../apis/limits.ts";
import { makeFolder, removeFolder } from "../support/temporary.ts";
import type { Input } from "./target.ts";

export interface Caps {
  /** Of processor time for one input, so that a busy machine finds no more than an idle one. */
  milliseconds: number;
  /** Resident, so that buffers count too. */
  mebibytes: number;
}

export interface Fault {
  /** Alike for inputs that meet the same bug. */
  kind: string;
  details: string;
}

export interface Verdict {
  isTaken?: boolean;
  fault?: Fault;
}

export const TOO_SLOW = "too much time";
export const TOO_LARGE = "too much memory";

const WATCH_MS = 50;
/** A check that waits for ever uses no processor, so the clock has a cap too. */
const CLOCK_ALLOWANCE = 30;
const TICK_MS = 10;

export class Cage {
  private readonly url: string;
  private readonly caps: Caps;
  /** The child's temporary files, which it cannot remove if it is killed. */
  private readonly folder = makeFolder();
  private child: ChildProcess | undefined;
  private complaints = "";

  constructor(url: string, caps: Caps) {
    this.url = url;
    this.caps = caps;
  }

  async check(input: Input): Promise<Verdict> {
    const child = (this.child ??= await this.start());
    const excess = this.watch(child.pid!);
    let breach: string | undefined;
    const timer = setInterval(() => {
      breach ??= excess();
      if (breach) child.kill("SIGKILL");
    }, WATCH_MS);
    child.send(input);
    const verdict = await answerOf(child).finally(() => clearInterval(timer));
    if (verdict && !breach) return verdict;

    await this.stop();
    const kind = breach ?? (/out of memory/.test(this.complaints) ? TOO_LARGE : "a crash");
    return { fault: { kind, details: this.complaints } };
  }

  async close() {
    await this.stop();
    removeFolder(this.folder);
  }

  private async start() {
    this.complaints = "";
    const child = fork(new URL("child.ts", import.meta.url), [this.url, this.folder], {
      execArgv: ["--import=tsx", `--max-old-space-size=${this.caps.mebibytes}`],
      env: { PATH: process.env["PATH"], TMPDIR: tmpdir(), HOME: this.folder },
      stdio: ["ignore", "ignore", "pipe", "ipc"],
    });
    child.stderr!.on("data", (chunk) => (this.complaints = (this.complaints + chunk).slice(-4000)));
    if (await answerOf(child)) return child;
    throw new Error(`${this.url} did not start: ${this.complaints}`);
  }

  private async stop() {
    const { child } = this;
    this.child = undefined;
    if (child?.kill("SIGKILL")) await once(child, "exit");
  }

  /** Returns a test of which cap the process has passed. Most inputs are done before it is asked. */
  private watch(pid: number) {
    const { milliseconds, mebibytes } = this.caps;
    const deadline = performance.now() + milliseconds * CLOCK_ALLOWANCE;
    let startMs: number | undefined;
    return () => {
      const use = useOf(pid);
      if (!use) return undefined;
      startMs ??= use.processorMs;
      if (use.bytes > mebibytes * MiB) return TOO_LARGE;
      const isLate = use.processorMs - startMs > milliseconds || performance.now() > deadline;
      return isLate ? TOO_SLOW : undefined;
    };
  }
}

/** Undefined if the child ends first. */
function answerOf(child: ChildProcess) {
  return new Promise<Verdict | undefined>((resolve) => {
    const settle = (verdict?: Verdict) => {
      child.off("message", settle).off("close", giveUp);
      resolve(verdict);
    };
    const giveUp = () => settle();
    child.on("message", settle).on("close", giveUp);
  });
}

/** The time is the main thread's. Undefined for a process that has ended. */
function useOf(pid: number) {
  try {
    const stat = readFileSync(`/proc/${pid}/task/${pid}/stat`, "utf8");
    const [user = 0, system = 0] = stat.split(") ").at(-1)!.split(" ").slice(11, 13).map(Number);
    const [, kibibytes = 0] =
      /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8")) ?? [];
    return { processorMs: (user + system) * TICK_MS, bytes: Number(kibibytes) * 1024 };
  } catch {
    return undefined;
  }
}
