// What tells one boot from the next. A container shares the kernel, so its first process counts too.
import { readFileSync } from "node:fs";

/** The unit of times in /proc, on every architecture that Node runs on. */
const TICK_MS = 10;
const START_FIELD = 19;

export function bootId(): string {
  const kernel = readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim();
  return `${kernel}+${ticksUntilInit()}`;
}

/** On the wall clock, in milliseconds. */
export function bootedAt(): number {
  const uptimeMs = 1000 * parseFloat(readFileSync("/proc/uptime", "latin1"));
  return Date.now() - uptimeMs + TICK_MS * ticksUntilInit();
}

function ticksUntilInit(): number {
  const stat = readFileSync("/proc/1/stat", "latin1");
  return Number(stat.slice(stat.lastIndexOf(")") + 2).split(" ")[START_FIELD]);
}
