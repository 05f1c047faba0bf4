// The next daemon's half of a handover.
import { existsSync, readFileSync, rmSync } from "node:fs";
import { constants } from "node:os";
import { join } from "node:path";
import { LIMITS } from "../../apis/limits.ts";
import { pause } from "../../apis/waiting.ts";
import { HandedOver } from "../module/handed-over.ts";
import type { ProcessResult } from "../module/host.ts";
import { HANDOVER_VERSION, handoverFolder, type Handover } from "./handover.ts";
import type { Supervision } from "./run.ts";
import { DIVERSION_ENDED, OUTPUT_STREAMS } from "./streams.ts";
import { endTree, identityOfProcess, KILLED } from "./tree.ts";

const POLL_MS = 50;
/** How long after a command's end its status, and the last of its output, may take to be written. */
const STATUS_GRACE_MS = 10_000;
const OUTPUT_GRACE_MS = 500;

/**
 * Waits for the command that was handed over, as `runProcess` would have. Gives nothing if there is
 * none, or if its end was not recorded.
 */
export async function rejoin(
  deadline: number,
  { signal, stopping, log, handoverKey }: Supervision,
): Promise<ProcessResult | undefined> {
  if (handoverKey === undefined) return undefined;
  const folder = handoverFolder(handoverKey);
  const handover = handoverIn(folder);
  if (!handover) return undefined;
  const { pid, identity, logged } = handover;
  const holds = async (condition: () => boolean, limit: number): Promise<boolean> => {
    while (!condition() && !signal.aborted && performance.now() < limit) {
      if (stopping?.aborted) throw new HandedOver();
      await pause(POLL_MS);
    }
    return condition();
  };

  let stoppedBy: ProcessResult["stoppedBy"];
  if (await holds(() => identity === undefined || identityOfProcess(pid) !== identity, deadline)) {
    await holds(() => statusIn(folder) !== undefined, performance.now() + STATUS_GRACE_MS);
  } else {
    stoppedBy = signal.aborted ? "cancel" : "timeout";
    await endTree(pid);
  }
  const paths = OUTPUT_STREAMS.map((name) => join(folder, name));
  const isWritten = (): boolean => paths.every((path) => existsSync(path + DIVERSION_ENDED));
  await holds(isWritten, performance.now() + OUTPUT_GRACE_MS);

  const rc = stoppedBy ? KILLED : statusIn(folder);
  const outputs = paths.map(contentOf);
  rmSync(folder, { recursive: true, force: true });
  if (rc === undefined) return undefined;

  const isCut = outputs.some(({ length }) => length >= LIMITS.capturedOutputBytes);
  const commandLog = logged && log?.commandStarted();
  OUTPUT_STREAMS.forEach((name, index) => {
    commandLog?.add(name, outputs[index]?.subarray(logged?.[index]) ?? Buffer.alloc(0));
  });
  commandLog?.end({ rc, isCut });
  const [stdout = "", stderr = ""] = outputs.map(String);
  return { rc, stdout, stderr, stoppedBy, isCut };
}

function handoverIn(folder: string): Handover | undefined {
  try {
    const handover = JSON.parse(readFileSync(join(folder, "handover.json"), "utf8")) as Handover;
    return handover.version === HANDOVER_VERSION ? handover : undefined;
  } catch {
    return undefined;
  }
}

/** systemd gives a number for an exit, and a name for a signal. */
function statusIn(folder: string): number | undefined {
  const text = contentOf(join(folder, "status")).toString();
  const [, how, status = ""] = /^(\w+)\n(\w+)\n$/.exec(text) ?? [];
  if (how === undefined) return undefined;
  const signals: Partial<Record<string, number>> = constants.signals;
  return how === "exited" ? Number(status) : 128 + (signals[`SIG${status}`] ?? 0);
}

function contentOf(path: string): Buffer {
  return existsSync(path) ? readFileSync(path) : Buffer.alloc(0);
}
