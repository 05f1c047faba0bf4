// The engine's only way to the other nodes.
import type { AnswerTo, Plea, Reply } from "../apis/pleas.ts";
import { Problem } from "../apis/problem.ts";
import { formatDuration } from "../apis/schema/units.ts";
import { Suspended } from "./module/host.ts";

/** However well the others get on. */
const LONGEST_WAIT_MS = 24 * 3_600_000;
/** A step's short time limit must not fail a run that a failover holds up. */
const OUTAGE_BORNE_MS = 600_000;

export interface Coordinator {
  /** Replies as soon as it can grant the plea, and otherwise within a few seconds. */
  ask(plea: Plea): Promise<Reply>;
}

export interface Patience {
  /** How long it may wait while nothing changes for those that it waits for. */
  timeoutMs: number;
  signal: AbortSignal;
  stopping?: AbortSignal;
  onWaiting?(text: string): void;
}

/** Asks until a plea is granted. Throws if it is refused, or the time is up. */
export async function plead<Asked extends Plea>(
  coordinator: Coordinator,
  plea: Asked,
  patience: Patience,
): Promise<AnswerTo<Asked["kind"]>> {
  const { timeoutMs, signal, stopping } = patience;
  const startedAt = performance.now();
  let last: { waitingFor: string; since: number } | undefined;
  for (;;) {
    const reply = await coordinator.ask(plea);
    if ("answer" in reply) return reply.answer as AnswerTo<Asked["kind"]>;

    const { waitingFor, remedy } = reply;
    if (signal.aborted) {
      const message = `the run was ended while it waited for ${waitingFor}`;
      throw new Problem({ code: "Cancelled", message, remedy: "Run it again, or retry it." });
    }
    if (stopping?.aborted) throw new Suspended();
    const now = performance.now();
    if (waitingFor !== last?.waitingFor) {
      last = { waitingFor, since: last ? now : startedAt };
      patience.onWaiting?.(`waiting for ${waitingFor}`);
    }
    const limitMs = reply.isOutage ? Math.max(timeoutMs, OUTAGE_BORNE_MS) : timeoutMs;
    if (now - last.since >= limitMs || now - startedAt >= LONGEST_WAIT_MS) {
      const waited = formatDuration(Math.round((now - startedAt) / 1000) * 1000);
      const message = `gave up after ${waited} of waiting for ${waitingFor}`;
      throw new Problem({ code: "Timeout", message, remedy });
    }
  }
}
