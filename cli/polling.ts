import { hasCode } from "../apis/problem.ts";
import { pause } from "../apis/waiting.ts";

const EVERY_MS = 200;

/** Returns whether it came to hold. The cluster may be out of reach meanwhile. */
export async function pollUntil(
  holds: () => Promise<boolean>,
  timeoutMs: number,
): Promise<boolean> {
  const giveUpAt = performance.now() + timeoutMs;
  do {
    try {
      if (await holds()) return true;
    } catch (error) {
      if (!hasCode(error, "Unreachable", "NoQuorum")) throw error;
    }
    await pause(EVERY_MS);
  } while (performance.now() < giveUpAt);
  return false;
}
