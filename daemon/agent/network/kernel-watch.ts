// Hears at once of what someone does to links, routes and tables. This only hastens the next reading.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import type { Readable } from "node:stream";
import { pause } from "../../../apis/waiting.ts";
import { hasTool, plainEnvironment } from "../../../modules/system/tool-path.ts";

const RESTART_PAUSE_MS = 5000;
const MONITORS = [
  ["ip", "-oneline", "monitor", "link", "address", "route"],
  ["nft", "monitor", "destroy", "tables"],
];

export async function watchKernel(
  onLine: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  const keepUp = async (argv: string[]): Promise<void> => {
    while (!signal.aborted) {
      await monitor(argv, onLine, signal);
      await pause(RESTART_PAUSE_MS, signal);
    }
  };
  await Promise.all(MONITORS.map(keepUp));
}

function monitor(
  argv: string[],
  onLine: (line: string) => void,
  signal: AbortSignal,
): Promise<void> {
  // So that it does not outlive a daemon that is killed.
  const leash = hasTool("setpriv") ? ["setpriv", "--pdeathsig", "KILL"] : [];
  const [program = "", ...words] = [...leash, ...argv];
  const env = { ...process.env, ...plainEnvironment() };
  const child = spawn(program, words, { env, signal, stdio: ["ignore", "pipe", "ignore"] });
  // A spawn that fails for want of descriptors has no output, and may never close.
  const output = child.stdout as Readable | undefined;
  if (output) createInterface(output).on("line", onLine);
  return new Promise((resolve) => child.on("error", () => resolve()).on("close", () => resolve()));
}
