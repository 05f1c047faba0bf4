// The systemd unit that tend runs in, and the commands that wait for it to stop.
import { readFileSync } from "node:fs";
import { posix } from "node:path";

const RESTARTS = /^(cond|try-|reload-or-|reload-or-try-|try-reload-or-)?restart$/;
const OTHER_STOPS = /^(stop|condstop|force-reload|disable|mask)$/;
/** With these, systemctl does not wait, or speaks to another systemd. */
const ELSEWHERE = /^(--(no-block|user|host|machine|root)(=|$)|-[HM])/;

export function ownUnit(): string | undefined {
  try {
    const cgroups = readFileSync("/proc/self/cgroup", "utf8");
    return /^\d+:(?:name=systemd)?:.*\/([^/\n]+\.service)$/m.exec(cgroups)?.[1];
  } catch {
    return undefined;
  }
}

/** Whether this is a systemctl that cannot end before tend's unit has stopped. */
export function waitsForStop(argv: string[], unit = ownUnit()): boolean {
  if (unit === undefined) return false;
  const words = operandsOf(argv);
  const verb = words.findIndex((word) => RESTARTS.test(word) || OTHER_STOPS.test(word));
  return verb >= 0 && words.slice(verb + 1).some((word) => names(word, unit));
}

/** Whether the unit's stopping or restarting is all that this command is for. */
export function asksOnlyForStop(argv: string[], unit = ownUnit()): boolean {
  const [verb = "", name = "", ...others] = operandsOf(argv);
  const isPlain = (verb === "stop" || RESTARTS.test(verb)) && !name.endsWith("*");
  return isPlain && others.length === 0 && waitsForStop(argv, unit);
}

function operandsOf([program = "", ...words]: string[]): string[] {
  if (posix.basename(program) !== "systemctl") return [];
  if (words.some((word) => ELSEWHERE.test(word))) return [];
  return words.filter((word) => !word.startsWith("-"));
}

function names(word: string, unit: string): boolean {
  const isPrefix = word.endsWith("*") && unit.startsWith(word.slice(0, -1));
  return isPrefix || word === unit || `${word}.service` === unit;
}
