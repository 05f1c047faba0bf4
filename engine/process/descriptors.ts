// LMDB leaves its files open across an exec, and no command may be handed the journal or the store.
// Node cannot close them for a child, but it can put /dev/null in their places.
import { closeSync, openSync, readdirSync, readFileSync } from "node:fs";
import { getEnvironmentData, setEnvironmentData } from "node:worker_threads";

const KEY = "inheritable descriptors";
const MOST_DESCRIPTORS = 1 << 20;
const CLOSE_ON_EXEC = 0o2000000;

/** A flag for each descriptor. All threads have the same descriptors, and so share these. */
function sharedFlags(): Uint8Array {
  const known = getEnvironmentData(KEY) as SharedArrayBuffer | undefined;
  const memory = known ?? new SharedArrayBuffer(MOST_DESCRIPTORS);
  if (!known) setEnvironmentData(KEY, memory);
  return new Uint8Array(memory);
}

/** To be called once LMDB has opened a file, and before a thread starts that may run commands. */
export function noteInheritable(): void {
  const flags = sharedFlags();
  for (const name of readdirSync("/proc/self/fdinfo")) {
    if (isInheritable(name)) flags[Number(name)] = 1;
  }
}

/** Gives `start` a child's `stdio`. Without standard streams of its own, it has /dev/null for them. */
export function withCoveredDescriptors<Child>(
  standard: number[],
  start: (stdio: (number | "ignore")[]) => Child,
): Child {
  const flags = Buffer.from(sharedFlags().buffer);
  const nothing = openSync("/dev/null", "r+");
  try {
    // One that has been closed since may become the pipe by which a child tells of a failed exec.
    const isCovered = (index: number): boolean => flags[index] === 1 && isInheritable(`${index}`);
    const stdio = Array.from({ length: Math.max(flags.lastIndexOf(1) + 1, 3) }, (_, index) =>
      index < 3 || isCovered(index) ? (standard[index] ?? nothing) : "ignore",
    );
    return start(stdio);
  } finally {
    closeSync(nothing);
  }
}

function isInheritable(name: string): boolean {
  try {
    const [, flags = ""] =
      /^flags:\s(\d+)$/m.exec(readFileSync(`/proc/self/fdinfo/${name}`, "latin1")) ?? [];
    return (Number.parseInt(flags, 8) & CLOSE_ON_EXEC) === 0;
  } catch {
    // It has been closed since.
    return false;
  }
}
