import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:os";
import { isatty } from "node:tty";
import { MiB } from "../../../apis/limits.ts";
import type { ThrowawayHost } from "../host/throwaway-host.ts";
import { quote } from "../../shell-words.ts";
import { readOrEmpty, send } from "../processes.ts";

const SHELL = "/bin/bash";
const LONGEST_OUTPUT_BYTES = 16 * MiB;

/** Runs a command, or else a login shell, on this process's own streams. Returns its exit status. */
export async function runAttached(host: ThrowawayHost, command: string[]): Promise<number> {
  const wanted = orShell(command);
  // The machine's terminal has no name in the host, which sudo and others need. `script` makes one.
  const isTerminal = [0, 1, 2].every(isatty);
  const argv = isTerminal ? ["script", "-qec", `exec ${quote(...wanted)}`, "/dev/null"] : wanted;
  const [program = "", ...args] = host.command(argv, environment());
  const child = spawn(program, args, { stdio: "inherit" });

  for (const signal of ["SIGHUP", "SIGINT", "SIGTERM"] as const) {
    process.on(signal, () => passOn(signal, child.pid ?? 0));
  }
  const [status, signal] = (await once(child, "exit")) as [number | null, NodeJS.Signals | null];
  return exitStatus(status, signal);
}

export function runCaptured(
  host: ThrowawayHost,
  command: string[],
): { status: number; stdout: string; stderr: string } {
  const [program = "", ...args] = host.command(orShell(command), environment());
  const { status, signal, stdout, stderr, error } = spawnSync(program, args, {
    stdio: ["inherit", "pipe", "pipe"],
    encoding: "utf8",
    maxBuffer: LONGEST_OUTPUT_BYTES,
  });
  if (error) throw error;
  return { status: exitStatus(status, signal), stdout, stderr };
}

function orShell(command: string[]): string[] {
  return command.length > 0 ? command : [SHELL, "--login"];
}

function environment(): Record<string, string> {
  return { SHELL, LANG: "C.UTF-8", TERM: process.env["TERM"] ?? "dumb" };
}

/** nsenter waits outside the host, and passes no signal on to the command. */
function passOn(signal: NodeJS.Signals, nsenter: number): void {
  const command = Number.parseInt(readOrEmpty(`/proc/${nsenter}/task/${nsenter}/children`));
  if (nsenter > 0) send(command || nsenter, signal);
}

function exitStatus(status: number | null, signal: NodeJS.Signals | null): number {
  return status ?? 128 + (signal ? constants.signals[signal] : 0);
}
