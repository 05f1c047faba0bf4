// Starts and stops a program.
import { randomUUID } from "node:crypto";
import { mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Host } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import type { Berth, Launch } from "./berth.ts";
import { markOf } from "./mark.ts";
import { readOutput } from "./output.ts";
import type { Runner } from "./runner.ts";
import type { Settings } from "./settings.ts";
import { PID_FILE, STATUS_FILE, supervise } from "./supervisor.ts";

const POLL_MS = 3;
const SHOWN_BYTES = 2000;
/** Of the step's time, up to this much is kept for what follows SIGKILL. */
const RESERVE_MS = 10_000;
/** As shells and podman say that they could not execute a program. catatonit only prints it. */
const NOT_EXECUTED = { statuses: [125, 126, 127], output: /\(catatonit:\d+\): failed to exec/ };

/** Returns once the program has been executed. It may have ended again by then. */
export async function start<Own extends Settings>(
  runner: Runner<Own>,
  berth: Berth<Own>,
  settings: Own,
  host: Host,
): Promise<void> {
  const launch: Launch<Own> = { settings, mark: randomUUID() };
  berth.record(launch);
  const { cursor } = readOutput(settings.log, undefined, SHOWN_BYTES);
  const output = (): string => readOutput(settings.log, cursor, SHOWN_BYTES).text;
  const isOver = await supervise(berth, launch, await runner.commandFor(berth, launch, host));

  while (!isOver()) {
    const pid = berth.numberIn(PID_FILE);
    const process = pid !== undefined && runner.hasBegun(pid) && markOf(pid);
    if (process) {
      berth.record({ ...launch, process });
      writePid(settings, pid);
      return;
    }
    if (host.signal.aborted || performance.now() > host.deadline) throw tooSlow(berth, output());
    await pause(POLL_MS);
  }

  const [pid, status] = [berth.numberIn(PID_FILE), berth.numberIn(STATUS_FILE)];
  const hasRun = pid !== undefined && status !== undefined;
  if (!hasRun || NOT_EXECUTED.statuses.includes(status) || NOT_EXECUTED.output.test(output())) {
    throw notStarted(berth, output());
  }
  host.note(`it has ended already: see ${settings.log}`);
  writePid(settings, pid);
}

/** Leaves nothing but the log. */
export async function stop<Own extends Settings>(
  runner: Runner<Own>,
  berth: Berth<Own>,
  host: Host,
): Promise<void> {
  const launch = berth.read();
  if (launch) {
    const { stopTimeoutMs } = launch.settings;
    const leftMs = Math.max(host.deadline - performance.now(), 0);
    const graceMs = Math.min(stopTimeoutMs, leftMs - Math.min(RESERVE_MS, leftMs / 2));
    await runner.stop(berth, launch, graceMs, host);
    removePid(launch.settings, berth.numberIn(PID_FILE));
  }
  berth.remove();
}

export function refuseFolders({ log, pidFile }: Settings): void {
  for (const [parameter, path] of Object.entries({ log, pidFile })) {
    if (path === null || !statSync(path, { throwIfNoEntry: false })?.isDirectory()) continue;
    const remedy = `Name a file in "${parameter}".`;
    throw new Problem({ code: "InvalidValue", message: `${path} is a directory`, remedy });
  }
}

/** A program that has taken this one's place under another name may have the file by now. */
function removePid({ pidFile }: Settings, pid: number | undefined): void {
  if (pidFile !== null && textIfThere(pidFile) === `${pid}\n`) rmSync(pidFile);
}

/** Whole at once, and through no link that another user has put there. */
function writePid({ pidFile }: Settings, pid: number): void {
  if (pidFile === null) return;
  const temporary = `${pidFile}.${randomUUID()}`;
  mkdirSync(dirname(pidFile), { recursive: true });
  writeFileSync(temporary, `${pid}\n`, { flag: "wx", mode: 0o644 });
  renameSync(temporary, pidFile);
}

function notStarted({ title }: Berth, output: string): Problem {
  return new Problem({
    code: "StepFailed",
    message: `the ${title} could not be started\n${output}`.trimEnd(),
    remedy: 'Check that "command" and "cwd" are there, and that its user may use them.',
  });
}

function tooSlow({ title }: Berth, output: string): Problem {
  return new Problem({
    code: "Timeout",
    message: `the ${title} had not started when the step was ended\n${output}`.trimEnd(),
    remedy: 'Find what it was waiting for, or raise the step\'s "timeout".',
  });
}
