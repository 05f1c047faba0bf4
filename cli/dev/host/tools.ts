// The machine's programs, from which throwaway hosts are made.
import { spawn, spawnSync, type ChildProcess } from "node:child_process";
import { closeSync, existsSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Problem } from "../../../apis/problem.ts";
import { readOrEmpty } from "../processes.ts";

export const SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
export const SYSTEMD = "/lib/systemd/systemd";

const TOOL_TIMEOUT_MS = 30_000;
const CAP_SYS_ADMIN = 21n;

/** Each with the Debian package that has it. */
const PACKAGES = {
  [SYSTEMD]: "systemd",
  ip: "iproute2",
  mount: "mount",
  nsenter: "util-linux",
  pivot_root: "util-linux",
  setpriv: "util-linux",
  unshare: "util-linux",
  slirp4netns: "slirp4netns",
};

export type Tool = keyof typeof PACKAGES;

export function requireRoot(): void {
  if (process.getuid?.() !== 0) {
    const message = "throwaway hosts need root";
    throw new Problem({ code: "Denied", message, remedy: "Run this with sudo." });
  }
  const capabilities = /^CapEff:\s*(\w+)/m.exec(readOrEmpty("/proc/self/status"))?.[1] ?? "0";
  if ((BigInt(`0x${capabilities}`) >> CAP_SYS_ADMIN) & 1n) return;
  throw new Problem({
    code: "Denied",
    message: "throwaway hosts need the capability CAP_SYS_ADMIN, which root lacks here",
    remedy: "Run this on a machine or in a privileged container.",
  });
}

export function requireTools(...extra: Tool[]): void {
  const basic: Tool[] = [SYSTEMD, "ip", "mount", "nsenter", "pivot_root", "setpriv", "unshare"];
  const places = ["/", ...SYSTEM_PATH.split(":")];
  const missing = [...basic, ...extra].filter(
    (tool) => !places.some((folder) => existsSync(join(folder, tool))),
  );
  if (missing.length === 0) return;
  const packages = new Set(missing.map((tool) => PACKAGES[tool]));
  throw new Problem({
    code: "Environment",
    message: `throwaway hosts need ${missing.join(" and ")}, which this machine lacks`,
    remedy: `On Debian: apt-get install ${[...packages].join(" ")}`,
  });
}

/** Runs a program to its end, and returns what it printed. */
export function runTool([program = "", ...args]: string[]): string {
  const { status, stdout, stderr, error } = spawnSync(program, args, {
    encoding: "utf8",
    env: { PATH: SYSTEM_PATH },
    timeout: TOOL_TIMEOUT_MS,
    killSignal: "SIGKILL",
  });
  if (status === 0) return stdout;
  throw new Problem({
    code: "Environment",
    message: `${program} failed: ${error?.message ?? stderr.trim()}`,
    remedy: 'Start afresh with "tend dev down".',
  });
}

/** Writes the script to `STEM.sh`, and starts it to outlive this process. It prints to `STEM.log`. */
export function startInBackground(stem: string, script: string, ...channel: "ipc"[]): ChildProcess {
  writeFileSync(`${stem}.sh`, script);
  const log = openSync(`${stem}.log`, "w", 0o600);
  const child = spawn("/bin/sh", [`${stem}.sh`], {
    cwd: "/",
    env: { PATH: SYSTEM_PATH },
    detached: true,
    stdio: ["ignore", log, log, ...channel],
  });
  closeSync(log);
  child.unref();
  return child;
}

export function hasEnded(child: ChildProcess): boolean {
  return child.exitCode !== null || child.signalCode !== null;
}
