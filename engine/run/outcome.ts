import { asProblem, Problem, type ProblemData } from "../../apis/problem.ts";
import type { StepReport } from "../../apis/report.ts";
import type { Value, ValueMap } from "../../apis/values/value.ts";
import type { Loop } from "../compile/model.ts";
import type { NamedData } from "../journal/transcript.ts";
import { Suspended } from "../module/host.ts";
import { Unknowable } from "../module/overlay.ts";
import { partlyKnown } from "../module/query.ts";
import type { Data } from "../template/contract.ts";

/** How one step, or one item of a loop, ended. */
export interface Outcome extends Omit<StepReport, "name"> {
  /** What its module adds to the registered result. */
  values?: ValueMap;
  /** In a plan, why those values cannot be known. */
  doubt?: string;
  /** In a plan, why some of them are missing. */
  unforeseen?: string;
  /** Its line in the report, or that of the step inside it that failed. */
  report?: StepReport;
  /** Whether the run goes on although it failed. */
  isIgnored?: boolean;
  assignments?: Assignments;
  /** Whether it ends the run. */
  stops?: boolean;
}

/** What a control step has given to variables. */
export interface Assignments {
  set?: NamedData;
  /** The paths of files of them. */
  loaded?: string[];
}

export const CANCELLED: ProblemData = {
  code: "StepFailed",
  message: "the run ended early, because it was cancelled",
  remedy: "Run it again to finish the remaining steps.",
};

/** Ends a run past any `retry`, `rescue` or `ignoreErrors`: nobody knows what a step has done. */
export class Abandoned extends Problem {}

export function outcomeOfError(error: unknown): Outcome {
  if (error instanceof Suspended || error instanceof Abandoned) throw error;
  if (!(error instanceof Unknowable))
    return { status: "failed", problem: asProblem(error).toData() };
  return { status: "unknown", note: error.message, doubt: error.doubt };
}

/** Whether it is a mistake in the TaskBook, which will not go away by waiting. */
export function isLasting({ code }: ProblemData): boolean {
  return ["Template", "Undefined", "InvalidValue", "MissingFile", "LimitExceeded"].includes(code);
}

export function endsSteps({ problem, isIgnored }: Outcome): boolean {
  return problem !== undefined && !isIgnored;
}

function resultFields({ status, values, problem }: Outcome): ValueMap {
  const result = new Map<string, Value>(values);
  if (status === "unknown") return result;
  if (problem && !result.has("msg")) result.set("msg", problem.message);
  return result
    .set("changed", status === "changed")
    .set("failed", status === "failed")
    .set("skipped", status === "skipped");
}

/**
 * What `register` keeps. Of an action that a plan did not run, it is taken that it would succeed,
 * unless the run would go on without that.
 */
export function resultOf(outcome: Outcome, mayFail: boolean): Data {
  if (outcome.doubt === undefined) return partlyKnown(resultFields(outcome), outcome.unforeseen);
  return withDoubt(resultFields(outcome), outcome.doubt, mayFail);
}

/** What `rescue` sees as `failure`. */
export function failureResultOf(outcome: Outcome): ValueMap {
  return resultFields(outcome).set("step", outcome.report?.name ?? "");
}

export function loopResultOf(items: [Value, Outcome][], loop: Loop, mayFail: boolean): Data {
  const outcomes = items.map(([, outcome]) => outcome);
  const any = (status: Outcome["status"]): boolean => outcomes.some((it) => it.status === status);
  const doubt = outcomes.find((outcome) => outcome.doubt !== undefined)?.doubt;

  const result: ValueMap = new Map();
  if (!any("unknown")) {
    result.set("changed", any("changed")).set("failed", any("failed"));
    result.set("skipped", !any("changed") && !any("unchanged") && !any("failed"));
  }
  const problem = outcomes.find((outcome) => outcome.problem)?.problem;
  if (problem) result.set("msg", problem.message);
  if (doubt === undefined) {
    const results = items.map(([item, outcome], index) => {
      const fields = resultFields(outcome).set(loop.as, item);
      if (loop.indexAs !== undefined) fields.set(loop.indexAs, BigInt(index));
      return partlyKnown(fields, outcome.unforeseen);
    });
    result.set("results", results);
  }
  return withDoubt(result, doubt, mayFail);
}

function withDoubt(known: ValueMap, doubt: string | undefined, mayFail: boolean): Data {
  if (doubt === undefined) return known;
  if (mayFail) for (const key of ["changed", "failed"]) known.delete(key);
  return partlyKnown(known, doubt);
}
