// Tells a process from any later one that is given the same id.
import { bootId } from "../booting/this-boot.ts";
import { textIfThere } from "../system/text-files.ts";

/** In /proc/PID/stat, counted from after the name. */
const [STATE_FIELD, START_FIELD] = [0, 19];

export interface ProcessMark {
  pid: number;
  /** Tells it from a later process with that id, in this boot or another. */
  birth: string;
}

let thisBoot: string | undefined;

/** Undefined for a process that has ended, even if it has not been reaped. */
export function markOf(pid: number): ProcessMark | undefined {
  const birth = birthOf(pid);
  return birth === undefined ? undefined : { pid, birth };
}

export function isRunning({ pid, birth }: ProcessMark): boolean {
  return birthOf(pid) === birth;
}

export function birthOf(pid: number): string | undefined {
  const stat = textIfThere(`/proc/${pid}/stat`);
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ");
  if (!fields || ["Z", "X"].includes(fields[STATE_FIELD] ?? "X")) return undefined;
  return `${(thisBoot ??= bootId())}+${fields[START_FIELD] ?? ""}`;
}
