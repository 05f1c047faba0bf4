// A group's `validate`, `rescue` and `always`.
import type { Group } from "../compile/model.ts";
import { Frame } from "./frame.ts";
import { failureResultOf, type Outcome } from "./outcome.ts";
import type { Place } from "./place.ts";
import { restore } from "./restoring.ts";
import { constant } from "./scope.ts";
import type { Runner } from "./state.ts";

/** With `validate`, a group's changes to files stand only if all of it succeeds. */
export async function runValidated(
  runner: Runner,
  { steps, validate }: Group,
  place: Place,
): Promise<Outcome | undefined> {
  if (!validate) return runner.runSteps(steps, place);

  const { run } = runner;
  const { tally, job, undo } = run;
  const { ledger } = run.handlers;
  const owed = new Set(ledger.ids());
  const before = { ...tally.counts, steps: tally.steps.length, changes: undo.length };
  const takeBack = async (): Promise<void> => {
    await restore(run, before.changes);
    ledger.remove(ledger.ids().filter((id) => !owed.has(id)));
  };

  let failure: Outcome | undefined;
  try {
    failure = await runner.runSteps(steps, { ...place, isValidated: true });
    const { changed, unknown } = tally.counts;
    const isDue =
      undo.length > before.changes || changed > before.changed || unknown > before.unknown;
    const skip = job.isPlan ? "a plan does not validate" : undefined;
    const checking = { ...place, skip, isSelected: true, notified: [] };
    if (isDue) failure ??= await runner.runSteps([validate], checking);
  } catch (error) {
    await takeBack();
    throw error;
  }
  if (!failure?.problem) {
    if (!place.isValidated && !job.isPlan) undo.clear();
    return undefined;
  }

  const hasWritten = undo.length > before.changes;
  await takeBack();
  if (!hasWritten) return failure;
  for (const step of tally.steps.slice(before.steps)) if (step.diff) tally.remark(step, "undone");
  const remedy = `The group's files were restored. ${failure.problem.remedy}`;
  return { ...failure, problem: { ...failure.problem, remedy } };
}

/** Runs `rescue` if the group failed, then `always`. Returns the failure that stands. */
export async function recover(
  runner: Runner,
  { rescue, always }: Group,
  place: Place,
  failed: Outcome | undefined,
): Promise<Outcome | undefined> {
  let failure = failed;
  if (failure && rescue.length > 0) {
    const bound = new Map([["failure", constant(failureResultOf(failure))]]);
    const frame = new Frame(place.frame, bound);
    failure = await runner.runSteps(rescue, { ...place, frame });
    if (!failure) runner.run.tally.remark(failed?.report, "rescued");
  }
  const lastFailure = await runner.runSteps(always, place);
  return failure ?? lastFailure;
}
