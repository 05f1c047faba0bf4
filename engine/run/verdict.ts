import type { Step } from "../compile/model.ts";
import { Unknowable } from "../module/overlay.ts";
import { resultOf, type Outcome } from "./outcome.ts";
import type { Scope } from "./scope.ts";

/** Settles a step's status: its module's word, unless `changedWhen` or `failedWhen` overrides it. */
export function judge(step: Step, scope: Scope, performed: Outcome): Outcome {
  const own: Outcome = performed.problem ? { ...performed, status: "failed" } : performed;
  const { changedWhen, failedWhen } = step;
  if ((!changedWhen && !failedWhen) || own.problem?.code === "Timeout") return own;

  const context = withResult(step, scope, own);
  const hasFailed = failedWhen ? holdsIfKnown(() => failedWhen(context)) : own.status === "failed";
  if (hasFailed) {
    const problem = own.problem ?? {
      code: "StepFailed",
      at: step.written.get("failedWhen")?.at,
      message: 'the step\'s "failedWhen" holds',
      remedy: "Fix what that condition tests for, and run again.",
    };
    return { ...own, status: "failed", problem };
  }

  const status = performed.status === "failed" ? "unchanged" : performed.status;
  const passed = { ...performed, status, problem: undefined };
  if (!changedWhen) return passed;
  try {
    return { ...passed, status: changedWhen(context) === undefined ? "changed" : "unchanged" };
  } catch (error) {
    if (!(error instanceof Unknowable)) throw error;
    const note = [passed.note, `its "changedWhen" ${error.message}`].filter(Boolean).join("; ");
    return { ...passed, status: "unknown", note, doubt: passed.doubt ?? error.message };
  }
}

/** Where a step's own conditions are tested. */
export function withResult({ register }: Step, scope: Scope, outcome: Outcome): Scope {
  const result = resultOf(outcome, false);
  return scope.with("result", result).with(register ?? "result", result);
}

/** Any action may fail, so a plan does not call one unknown for having a `failedWhen`. */
function holdsIfKnown(firstFalseClause: () => string | undefined): boolean {
  try {
    return firstFalseClause() === undefined;
  } catch (error) {
    if (error instanceof Unknowable) return false;
    throw error;
  }
}
