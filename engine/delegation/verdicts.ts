import { Problem } from "../../apis/problem.ts";
import { textOf, type ValueMap } from "../../apis/values/value.ts";
import { Unknowable } from "../module/overlay.ts";
import type { Outcome } from "../run/outcome.ts";
import type { RunState } from "../run/state.ts";
import { dataOf } from "./copies.ts";
import type { Verdict } from "./messages.ts";

/** Returns or throws what the step would have, had it run on this node. */
export function outcomeIn(verdict: Verdict, { secrets, options }: RunState): Outcome {
  if (verdict.kind === "problem") throw new Problem(verdict.problem);
  if (verdict.kind === "unknowable") throw new Unknowable(verdict.message, verdict.doubt);
  if (verdict.kind === "wouldChange") throw new Error("the other node did not take its leave");

  const { outcome } = verdict;
  const notForeseen = (): never => {
    throw new Unknowable(outcome.unforeseen ?? "depends on changes that a plan does not make");
  };
  const values = verdict.values && (dataOf(verdict.values, notForeseen) as ValueMap);
  if (values && verdict.isLogged) logOutput(values, options);
  return { ...outcome, diff: outcome.diff && secrets.mask(outcome.diff), values };
}

function logOutput(values: ValueMap, { log }: RunState["options"]): void {
  const command = log?.commandStarted();
  for (const stream of ["stdout", "stderr"] as const) {
    const text = textOf(values.get(stream));
    if (text) command?.add(stream, Buffer.from(`${text}\n`));
  }
  command?.end({ rc: Number(textOf(values.get("rc"))), isCut: false });
}
