import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { closeSync, statSync } from "node:fs";
import { constants } from "node:os";
import { setImmediate as letEventsIn } from "node:timers/promises";
import { messageOf, Problem, systemCodeOf } from "../../apis/problem.ts";
import { Notifier, pause } from "../../apis/waiting.ts";
import type { RunLog } from "../log/run-log.ts";
import { HandedOver, LEFT_RUNNING } from "../module/handed-over.ts";
import type { ProcessRequest, ProcessResult } from "../module/host.ts";
import { withCoveredDescriptors } from "./descriptors.ts";
import { handOver } from "./handover.ts";
import { asksOnlyForStop, waitsForStop } from "./own-unit.ts";
import { openStreams, type Streams } from "./streams.ts";
import { commandsInTree, endTree, interrupt, KILLED, MARK } from "./tree.ts";

/** Output is looked for at once while it flows, and ever less often while there is none. */
const LONGEST_POLL_MS = 50;
const TERMINATED = 128 + constants.signals.SIGTERM;
/** How much later than a command the engine may hear of a signal that both were sent. */
const SIGNAL_LAG_MS = 2000;

export interface Supervision {
  signal: AbortSignal;
  /** Only a daemon has one. */
  stopping?: AbortSignal;
  /** By this the next daemon finds a command that outlives this one. Unset if none would look. */
  handoverKey?: string;
  beforeProcess?(mark: string): void;
  onProcess?(pid: number, isRunning: boolean): void;
  log?: RunLog;
}

/**
 * Runs a program in a session of its own, until it exits or `deadline` on the monotonic clock.
 * It does not wait for what the program leaves running in the background.
 */
export async function runProcess(
  request: ProcessRequest,
  deadline: number,
  supervision: Supervision,
): Promise<ProcessResult> {
  refuseImpossible(request);
  const log = request.isLogged ? supervision.log?.commandStarted() : undefined;
  const streams = openStreams(request, (stream, chunk) => log?.add(stream, chunk));
  const ending = await supervise(request, streams, deadline, supervision).catch((error: unknown) =>
    failedToStart(request, error),
  );
  const { rc, stoppedBy, complaint } =
    "waiter" in ending ? leave(ending.waiter, request, streams, supervision) : ending;
  const stdout = streams.stdout.finish();
  const stderr = streams.stderr.finish() + (complaint ?? "");
  const isCut = streams.stdout.isCut || streams.stderr.isCut;
  log?.add("stderr", Buffer.from(complaint ?? ""));
  log?.end({ rc, isCut });
  return { rc, stdout, stderr, stoppedBy, isCut };
}

type Ending = Pick<ProcessResult, "rc" | "stoppedBy"> & { complaint?: string };

/** Lets go of a command that cannot end before the daemon has. */
function leave(
  pid: number,
  { argv, isLogged = false }: ProcessRequest,
  streams: Streams,
  { handoverKey }: Supervision,
): Ending {
  const isProven = asksOnlyForStop(argv);
  if (handoverKey !== undefined) {
    handOver(handoverKey, { pid, streams, isLogged, isProven });
    throw new HandedOver();
  }
  if (isProven) return { rc: 0 };
  streams.stdout.finish();
  streams.stderr.finish();
  throw new Problem(LEFT_RUNNING);
}

/** Work that no daemon will resume, such as a repair, is cancelled when the daemon stops. */
function isStopping({ stopping, signal, handoverKey }: Supervision): boolean {
  if (!stopping) return false;
  return stopping.aborted || (signal.aborted && handoverKey === undefined);
}

async function supervise(
  request: ProcessRequest,
  streams: Streams,
  deadline: number,
  supervision: Supervision,
): Promise<Ending | { waiter: number }> {
  const { signal, stopping } = supervision;
  const exit = new Notifier();
  let rc: number | undefined;
  const mark = randomUUID();
  supervision.beforeProcess?.(mark);
  const marked = { ...request, env: { ...request.env, [MARK]: mark } };
  const pid = await start(marked, streams.descriptors, (status) => {
    rc = status;
    exit.notify();
  });

  // Those that the daemon knows of end with it.
  if (!request.isDelicate) supervision.onProcess?.(pid, true);
  try {
    const holdsUpStop = (): boolean =>
      isStopping(supervision) && commandsInTree(pid).some((argv) => waitsForStop(argv));
    let pollMs = 0;
    while (rc === undefined && !signal.aborted && performance.now() < deadline) {
      if (holdsUpStop()) return { waiter: pid };
      const isFlowing = [streams.stdout.drain(), streams.stderr.drain()].includes(true);
      pollMs = isFlowing ? 0 : Math.min(2 * pollMs + 1, LONGEST_POLL_MS);
      await (isFlowing ? letEventsIn() : exit.until(() => rc !== undefined, pollMs, signal));
    }
    if (rc === TERMINATED && stopping && asksOnlyForStop(request.argv)) {
      // By default, systemd signals all of a unit's processes at once.
      await pause(SIGNAL_LAG_MS, AbortSignal.any([stopping, signal]));
      if (isStopping(supervision)) return { waiter: pid };
    }
    if (rc !== undefined) return { rc };
    if (holdsUpStop()) return { waiter: pid };
    const stoppedBy = signal.aborted ? "cancel" : "timeout";
    if (request.isDelicate) {
      await interrupt(pid, () => [streams.stdout, streams.stderr].forEach((it) => it.drain()));
    }
    await endTree(pid);
    return { rc: KILLED, stoppedBy };
  } finally {
    supervision.onProcess?.(pid, false);
  }
}

function start(
  { argv: [program = "", ...words], cwd = "/", env }: ProcessRequest,
  streams: number[],
  onExit: (status: number) => void,
): Promise<number> {
  return new Promise((resolve, reject) => {
    try {
      const environment = { ...process.env, PWD: cwd, ...env };
      const child = withCoveredDescriptors(streams, (stdio) =>
        spawn(program, words, { cwd, env: environment, stdio, detached: true }),
      );
      child.on("error", reject);
      child.on("exit", (code, signal) =>
        onExit(code ?? 128 + constants.signals[signal ?? "SIGKILL"]),
      );
      if (child.pid !== undefined) resolve(child.pid);
    } finally {
      for (const descriptor of streams) closeSync(descriptor);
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
