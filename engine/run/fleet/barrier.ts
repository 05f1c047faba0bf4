import { Problem } from "../../../apis/problem.ts";
import { CONFINED_BARRIER } from "../../compile/coordination.ts";
import type { Step } from "../../compile/model.ts";
import { placed } from "../../compile/problems.ts";
import { whenReady } from "../../not-yet.ts";
import { labelOf } from "../label.ts";
import { outcomeOfError, type Outcome } from "../outcome.ts";
import { STAGES, type Place } from "../place.ts";
import type { Scope } from "../scope.ts";
import type { RunState } from "../state.ts";
import { ask } from "./asking.ts";
import { timeLimitOf } from "./time-limit.ts";

/** After a step: waits for the rest of the batch. Returns the node's own failure, or the barrier's. */
export async function passBarrier(
  run: RunState,
  { step, scope, place }: { step: Step; scope: Scope; place: Place },
  failure: Outcome | undefined,
): Promise<Outcome | undefined> {
  const { transcript, tally } = run;
  const position = [...place.position, STAGES.end];
  // A retry does not repeat a step that succeeded here, and failed only elsewhere.
  if (!failure && !place.isGuarded) transcript.markWaypoint();
  try {
    await transcript.decide("barrier", async () => {
      if (place.seats.length > 0 || place.isOnce) throw new Problem(CONFINED_BARRIER);
      const plea = { kind: "barrier", position, hasFailed: failure !== undefined } as const;
      await ask(run, plea, await timeLimitOf(step, scope));
    });
    return failure;
  } catch (error) {
    const { problem } = outcomeOfError(error);
    if (failure) return failure;
    const label = await whenReady(() =>
      labelOf(step, scope, { item: undefined, isPatient: false }),
    );
    const outcome = { status: "failed", problem: problem && placed(problem, step.at) } as const;
    const report = tally.add(`barrier after ${label}`, outcome);
    if (run.options.signal.aborted) throw error;
    return { ...outcome, report };
  }
}

/**
 * After a failure that leaves out these steps. The node may go on, in a `rescue` or `always`, and
 * must not be taken for having passed their barriers.
 */
export async function forfeitBarriers(
  run: RunState,
  rest: readonly Step[],
  place: Place,
): Promise<void> {
  // At the top the node's report says it.
  if (run.job.isPlan || run.transcript.isReplaying || place.position.length === 0) return;
  if (![...run.library.stepsWithin(rest)].some(({ isBarrier }) => isBarrier)) return;
  await ask(run, { kind: "barrier", position: [...place.position, STAGES.end], hasFailed: true });
}
