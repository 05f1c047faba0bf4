// A command that waits for tend to stop has to outlive it. Only a parent learns how a process ends,
// and an orphan's parent is systemd, so a passing unit takes the command as its main process and
// writes that down for the next daemon.
import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { digestOf } from "../../apis/digest.ts";
import { OUTPUT_STREAMS, type Streams } from "./streams.ts";
import { identityOfProcess } from "./tree.ts";

/** In memory, since output may hold secrets. */
const FOLDER = "/run/tend-handover";
const KEPT_MS = 24 * 3_600_000;
const SYSTEMD_TIMEOUT_MS = 5000;

export const HANDOVER_VERSION = 1;

/** What the next daemon needs, which may be a later version of tend. */
export interface Handover {
  version: number;
  pid: number;
  /** Missing if there is nothing to wait for. */
  identity?: string;
  /** If its output is logged, how many bytes of each stream are in the log already. */
  logged?: number[];
}

export interface Parting {
  pid: number;
  streams: Streams;
  isLogged: boolean;
  /** Whether all it does is to wait for the restart, so that a new daemon is proof of its success. */
  isProven: boolean;
}

export function handoverFolder(key: string): string {
  return join(FOLDER, digestOf(key));
}

/** Lets go of a command and its streams. Whatever fails here, the command runs on. */
export function handOver(key: string, { pid, streams, isLogged, isProven }: Parting): void {
  const folder = handoverFolder(key);
  const write = (name: string, text: string): void => writeFileSync(join(folder, name), text);
  regardless(() => {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    removeForgotten();
  });
  const wholeLines = OUTPUT_STREAMS.map((name) => streams[name].divert(join(folder, name)));

  regardless(() => {
    const handover: Handover = {
      version: HANDOVER_VERSION,
      pid,
      identity: isProven ? undefined : identityOfProcess(pid),
      logged: isLogged ? wholeLines : undefined,
    };
    write("handover.json", JSON.stringify(handover));
    if (isProven) return write("status", "exited\n0\n");
    write("pid", `${pid}\n`);
    haveSystemdWatch(folder, pid);
  });
}

/** systemd takes any process that a PID file names, if that file is root's. */
function haveSystemdWatch(folder: string, pid: number): void {
  const properties = [
    "Description=Wait for a command that restarts tend",
    "Type=forking",
    `PIDFile=${folder}/pid`,
    `StandardOutput=file:${folder}/status`,
    "ExecStopPost=/usr/bin/printenv EXIT_CODE EXIT_STATUS",
  ].map((property) => `--property=${property}`);
  const unit = ["--quiet", "--collect", "--no-ask-password", `--unit=tend-handover-${pid}`];
  spawnSync("systemd-run", [...unit, ...properties, "/bin/true"], {
    stdio: "ignore",
    timeout: SYSTEMD_TIMEOUT_MS,
  });
}

function removeForgotten(): void {
  for (const name of readdirSync(FOLDER)) {
    const folder = join(FOLDER, name);
    if (statSync(folder).mtimeMs < Date.now() - KEPT_MS) rmSync(folder, { recursive: true });
  }
}

function regardless(work: () => void): void {
  try {
    work();
  } catch {
    // The next daemon will say that the outcome is not known.
  }
}
