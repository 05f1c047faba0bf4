// A process that waits on a hung mount can outlive SIGKILL. Each gathering marks its processes, and
// looks for such survivors first. They are found in /proc, so that none is forgotten when tend ends.
import { statSync } from "node:fs";
import { constants } from "node:os";
import { listIfThere, readIfThere } from "./reading.ts";

/** The environment variable that says what a process is gathering. */
export const MARK = "TEND_GATHERING";

const KILL_BIT = 1 << (constants.signals.SIGKILL - 1);

/** Among the fields of /proc/PID/stat that follow the name. */
const [STATE, THREADS, PENDING_SIGNALS] = [0, 17, 28];

export function stuckMarks(): Set<string> {
  const marks = listIfThere("/proc")
    .filter((name) => /^\d+$/.test(name) && isStuck(name))
    .flatMap((pid) => readIfThere(`/proc/${pid}/environ`).split("\0"))
    .filter((variable) => variable.startsWith(`${MARK}=`));
  return new Set(marks.map((variable) => variable.slice(MARK.length + 1)));
}

function isStuck(pid: string): boolean {
  const stat = readIfThere(`/proc/${pid}/stat`);
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const isKilled = (Number(fields[PENDING_SIGNALS]) & KILL_BIT) !== 0;
  // With several threads, one may hold the lock that reading the environment needs.
  if (fields[STATE] !== "D" || !isKilled || fields[THREADS] !== "1") return false;
  return statSync(`/proc/${pid}`, { throwIfNoEntry: false })?.uid === process.geteuid?.();
}
