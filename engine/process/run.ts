import { spawn } from "node:child_process";
import { closeSync, statSync } from "node:fs";
import { constants } from "node:os";
import { setImmediate as letEventsIn } from "node:timers/promises";
import { messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import { Notifier } from "../../apis/waiting.ts";
import type { RunLog } from "../log/run-log.ts";
import type { ProcessRequest, ProcessResult } from "../module/host.ts";
import { openStreams, type Streams } from "./streams.ts";
import { endTree } from "./tree.ts";

/** Output is looked for at once while it flows, and ever less often while there is none. */
const LONGEST_POLL_MS = 50;
const KILLED = 128 + constants.signals.SIGKILL;

interface Supervision {
  signal: AbortSignal;
  onProcess?(pid: number, isRunning: boolean): void;
  log?: RunLog;
}

export interface LoggedRequest extends ProcessRequest {
  /** Whether its output goes to the run's log. */
  isLogged?: boolean;
}

/**
 * Runs a program in a session of its own, until it exits or `deadline` on the monotonic clock.
 * It does not wait for what the program leaves running in the background.
 */
export async function runProcess(
  request: LoggedRequest,
  deadline: number,
  supervision: Supervision,
): Promise<ProcessResult> {
  refuseImpossible(request);
  const log = request.isLogged ? supervision.log?.commandStarted() : undefined;
  const streams = openStreams(request.stdin, (stream, chunk) => log?.add(stream, chunk));
  const { rc, stoppedBy, complaint } = await supervise(
    request,
    streams,
    deadline,
    supervision,
  ).catch((error: unknown) => failedToStart(request, error));
  const stdout = streams.stdout.finish();
  const stderr = streams.stderr.finish() + (complaint ?? "");
  const isCut = streams.stdout.isCut || streams.stderr.isCut;
  log?.add("stderr", Buffer.from(complaint ?? ""));
  log?.end({ rc, isCut });
  return { rc, stdout, stderr, stoppedBy, isCut };
}

type Ending = Pick<ProcessResult, "rc" | "stoppedBy"> & { complaint?: string };

async function supervise(
  request: ProcessRequest,
  streams: Streams,
  deadline: number,
  supervision: Supervision,
): Promise<Ending> {
  const { signal } = supervision;
  const exit = new Notifier();
  let rc: number | undefined;
  const pid = await start(request, streams.descriptors, (status) => {
    rc = status;
    exit.notify();
  });

  supervision.onProcess?.(pid, true);
  try {
    let pollMs = 0;
    while (rc === undefined && !signal.aborted && performance.now() < deadline) {
      const isFlowing = [streams.stdout.drain(), streams.stderr.drain()].includes(true);
      pollMs = isFlowing ? 0 : Math.min(2 * pollMs + 1, LONGEST_POLL_MS);
      await (isFlowing ? letEventsIn() : exit.until(() => rc !== undefined, pollMs, signal));
    }
    if (rc !== undefined) return { rc };
    const stoppedBy = signal.aborted ? "cancel" : "timeout";
    await endTree(pid);
    return { rc: KILLED, stoppedBy };
  } finally {
    supervision.onProcess?.(pid, false);
  }
}

function start(
  { argv: [program = "", ...words], cwd = "/", env }: ProcessRequest,
  stdio: number[],
  onExit: (status: number) => void,
): Promise<number> {
  return new Promise((resolve, reject) => {
    try {
      const environment = { ...process.env, PWD: cwd, ...env };
      const child = spawn(program, words, { cwd, env: environment, stdio, detached: true });
      child.on("error", reject);
      child.on("exit", (code, signal) =>
        onExit(code ?? 128 + constants.signals[signal ?? "SIGKILL"]),
      );
      if (child.pid !== undefined) resolve(child.pid);
    } finally {
      for (const descriptor of stdio) closeSync(descriptor);
    }
  });
}

function failedToStart({ argv: [program = ""] }: ProcessRequest, error: unknown): Ending {
  if (systemCodeOf(error) !== "ENOENT") {
    return { rc: 126, complaint: `cannot run "${program}": ${messageOf(error)}` };
  }
  const hint = program.includes(" ") ? " (a value is always one word)" : "";
  return { rc: 127, complaint: `there is no program "${program}"${hint}` };
}

function refuseImpossible({ argv, cwd = "/", env = {} }: ProcessRequest): void {
  if ([...argv, ...Object.values(env)].some((text) => text.includes("\0"))) {
    throw new Problem({
      code: "InvalidValue",
      message: "a command's words and environment cannot hold a NUL character",
      remedy: 'Pass that value in "stdin".',
    });
  }
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) {
    throw new Problem({
      code: "NotFound",
      message: `there is no directory ${cwd}`,
      remedy: 'Make it in an earlier step, or correct "cwd".',
    });
  }
}
