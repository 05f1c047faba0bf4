import { hasCode } from "../../apis/problem.ts";
import type { Step } from "../compile/model.ts";
import { Unknowable } from "../module/overlay.ts";
import { OMIT } from "../template/contract.ts";
import { resultOf, type Outcome } from "./outcome.ts";
import type { Scope } from "./scope.ts";

/** Settles a step's status: its module's word, unless `changedWhen` or `failedWhen` overrides it. */
export function judge(step: Step, scope: Scope, found: Outcome): Outcome {
  const performed = step.derive ? withDerived(step, scope, found) : found;
  const own = asItStands(performed);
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

function asItStands(outcome: Outcome): Outcome {
  return outcome.problem ? { ...outcome, status: "failed" } : outcome;
}

/** Each field is worked out from the result as the module gave it. */
export function withDerived(step: Step, scope: Scope, outcome: Outcome): Outcome {
  const context = withResult(step, scope, asItStands(outcome));
  const values = new Map(outcome.values);
  let { unforeseen } = outcome;
  for (const [name, evaluate] of step.derive ?? []) {
    values.delete(name);
    try {
      const value = evaluate(context);
      if (value !== OMIT) values.set(name, value);
    } catch (error) {
      if (error instanceof Unknowable) unforeseen ??= error.message;
      // A step that failed may lack what the field is made from, and its own failure says more.
      else if (!outcome.problem || !hasCode(error, "Undefined")) throw error;
    }
  }
  return { ...outcome, values, unforeseen };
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
