import type { Step } from "../compile/step.ts";
import { Unknowable } from "../module/overlay.ts";
import { resultOf, type Outcome } from "./outcome.ts";
import type { Scope } from "./scope.ts";

/** Settles a step's status: its module's word, unless `changedWhen` or `failedWhen` overrides it. */
export function judge(step: Step, scope: Scope, performed: Outcome): Outcome {
  const own: Outcome = performed.problem ? { ...performed, status: "failed" } : performed;
  const { changedWhen, failedWhen, register } = step;
  if ((!changedWhen && !failedWhen) || own.problem?.code === "Timeout") return own;

  const result = resultOf(own, false);
  const context = scope.with("result", result).with(register ?? "result", result);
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

  const passed = { ...performed, problem: undefined };
  if (!changedWhen) return passed;
  try {
    return { ...passed, status: changedWhen(context) === undefined ? "changed" : "unchanged" };
  } catch (error) {
    if (!(error instanceof Unknowable)) throw error;
    const note = [passed.note, `its "changedWhen" ${error.message}`].filter(Boolean).join("; ");
    return { ...passed, status: "unknown", note, doubt: passed.doubt ?? error.message };
  }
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
