import { cpus } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, ok } from "../support/cli.ts";

export const WARM_UPS = 2;
const QUIET = { everyMs: 100, busyShare: 0.15, mostLooks: 30 };

export function median(numbers: number[]) {
  return numbers.toSorted((a, b) => a - b)[Math.floor(numbers.length / 2)]!;
}

/** Runs a program with nothing of this shell's environment, which can slow Node's start. */
export function runAlone(program: string, args: string[], env: Record<string, string> = {}) {
  const cleared = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  return ok(launch(program, args, { env: { ...cleared, PATH: process.env.PATH, ...env } }).ended);
}

/** Of all cores together, in milliseconds. */
function processorTime() {
  return cpus().reduce((sum, { times }) => sum + times.user + times.nice + times.sys, 0);
}

/** What one tool still does after its command has ended must not slow the next. */
async function awaitQuiet() {
  for (let look = 0; look < QUIET.mostLooks; look++) {
    const before = processorTime();
    await sleep(QUIET.everyMs);
    if (processorTime() - before <= QUIET.busyShare * QUIET.everyMs * cpus().length) return;
  }
}

/** In seconds. */
export async function timed(work: () => Promise<unknown>) {
  await awaitQuiet();
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function printTable(heads: string[], rows: (string | number)[][]) {
  const lines = [heads, heads.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`);
  console.log(`\n${lines.join("\n")}`);
}
