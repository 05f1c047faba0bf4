import type { RETRY_FIELDS } from "../../apis/kinds/step.ts";
import { hasCode, type ProblemData } from "../../apis/problem.ts";
import type { Fields } from "../../apis/schema/fields.ts";
import { pause } from "../../apis/waiting.ts";
import type { Retry, Step } from "../compile/model.ts";
import { Transcript } from "../journal/transcript.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { oneLine } from "./one-line.ts";
import { isLasting, outcomeOfError, type Outcome } from "./outcome.ts";
import type { Scope } from "./scope.ts";
import { withResult } from "./verdict.ts";

const DEFAULT_PAUSE_MS = 5000;

export const NOT_RETRIED = "it does not succeed yet, and a plan does not retry";

export interface Patience {
  /** For all attempts together, on the monotonic clock. */
  deadline: number;
  signal: AbortSignal;
  /** A plan tries once. */
  isPlan?: boolean;
  /** Of a container, whose attempts are made of steps that a resumed run goes through again. */
  transcript?: Transcript;
  /** Called with each outcome that another attempt is to follow. */
  onRetry?(outcome: Outcome): void;
}

/** Makes attempts until the step's `retry` is satisfied or used up. */
export async function withRetries(
  step: Step,
  scope: Scope,
  patience: Patience,
  attempt: () => Promise<Outcome>,
): Promise<Outcome> {
  const { retry } = step;
  if (!retry) return attempt();
  const pace = (await whenReady(() => retry.pace.render(scope))) as Fields<typeof RETRY_FIELDS>;
  const { attempts, every = DEFAULT_PAUSE_MS } = pace;
  const { signal, isPlan, transcript = Transcript.none() } = patience;

  let hasChanged = false;
  for (let count = 1; ; count++) {
    const outcome = counted(await attempt().catch(outcomeOfError), count);
    if (outcome.status === "unknown" || (outcome.problem && isLasting(outcome.problem)))
      return outcome;
    hasChanged ||= outcome.status === "changed";
    const { unmet, isLate } = await transcript.decide("retry", async () => ({
      unmet: await whenReady(() => unmetBy(outcome, retry, step, scope)),
      isLate: performance.now() + every >= patience.deadline,
    }));
    if (!unmet) {
      return hasChanged && outcome.status === "unchanged"
        ? { ...outcome, status: "changed" }
        : outcome;
    }
    if (isPlan && attempts > 1) throw new Unknowable(NOT_RETRIED);

    if (count >= attempts || isLate || signal.aborted) {
      const tries = `${count} ${count === 1 ? "attempt" : "attempts"}`;
      const when = count < attempts && isLate ? `in ${tries} within its time limit` : `in ${tries}`;
      return {
        ...outcome,
        status: "failed",
        problem: { ...unmet, message: `no success ${when}: ${unmet.message}` },
      };
    }
    patience.onRetry?.(outcome);
    if (!transcript.isReplaying) await pause(every, signal);
  }
}

function counted(outcome: Outcome, count: number): Outcome {
  const values = new Map(outcome.values).set("attempts", BigInt(count));
  const note = outcome.note ?? (count > 1 && !outcome.problem ? `attempt ${count}` : undefined);
  return { ...outcome, values, note };
}

/** Why this attempt is not the last, unless it is. */
export function unmetBy(
  outcome: Outcome,
  retry: Retry,
  step: Step,
  scope: Scope,
): ProblemData | undefined {
  if (!retry.until) return outcome.problem;
  try {
    const clause = retry.until(withResult(step, scope, outcome));
    if (clause === undefined) return undefined;
    const remedy = 'Find what it is waiting for, or give "retry" more "attempts".';
    const message = oneLine(`"until" does not hold: ${clause}`);
    return outcome.problem ?? { code: "StepFailed", at: retry.at, message, remedy };
  } catch (error) {
    // As with `failedWhen`, a plan takes it that an action which it did not run would succeed.
    if (error instanceof Unknowable && outcome.doubt !== undefined) return undefined;
    // An attempt that failed may lack the fields that the condition reads.
    if (outcome.problem && hasCode(error, "Undefined")) return outcome.problem;
    throw error;
  }
}
