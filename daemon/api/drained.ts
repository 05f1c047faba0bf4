import { once } from "node:events";
import { Problem } from "../../apis/problem.ts";

/** A client that reads nothing of a stream for this long is cut off. */
const DRAIN_TIMEOUT_MS = 60_000;

export async function drained(call: NodeJS.EventEmitter, ended: AbortSignal): Promise<void> {
  const timeout = new AbortController();
  const timer = setTimeout(() => timeout.abort(), DRAIN_TIMEOUT_MS);
  try {
    await once(call, "drain", { signal: AbortSignal.any([ended, timeout.signal]) });
  } catch (cause) {
    const message = "the stream was not being read";
    throw new Problem({ code: "Unreachable", message, remedy: "Open it again.", cause });
  } finally {
    clearTimeout(timer);
  }
}
