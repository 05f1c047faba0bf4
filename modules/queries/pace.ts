import { setImmediate as letEventsIn } from "node:timers/promises";
import { Problem } from "../../apis/problem.ts";
import { failureOf, type Host } from "../../engine/module/index.ts";

const TURN_MS = 20;

/** Throws once the step's time is up, or the run is cancelled. */
export function refuseIfStopped(what: string, { deadline, signal }: Host): void {
  if (!signal.aborted && performance.now() < deadline) return;
  const stoppedBy = signal.aborted ? "cancel" : "timeout";
  throw new Problem(failureOf(what, { rc: 0, stdout: "", stderr: "", isCut: false, stoppedBy }));
}

/** Long synchronous work awaits the result often, so that the thread stays alive and can be stopped. */
export function pacing(what: string, host: Host): () => Promise<void> {
  let turnStart = performance.now();
  return async () => {
    if (performance.now() - turnStart < TURN_MS) return;
    await letEventsIn();
    refuseIfStopped(what, host);
    turnStart = performance.now();
  };
}
