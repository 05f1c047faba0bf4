// A group's `validate`, `rescue` and `always`.
import { textOf } from "../../apis/values/value.ts";
import type { Group } from "../compile/model.ts";
import { Frame } from "./frame.ts";
import { idOf } from "./handlers/ledger.ts";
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
  const { ledger, validations } = run.handlers;
  // It is owed as a handler is, since what a command changed cannot be taken back.
  const command = textOf(validate.written.get("name")?.value) ?? "";
  const debt = idOf({ kind: "validation", command, lineage: place.lineage });
  validations.add(debt);
  const owed = new Set([...ledger.ids(), debt]);
  const before = { steps: tally.steps.length, changes: undo.length };
  const takeBack = async (): Promise<void> => {
    const hasWritten = undo.length > before.changes;
    await restore(run, before.changes);
    ledger.remove(ledger.ids().filter((id) => !owed.has(id)));
    const undone = hasWritten ? tally.steps.slice(before.steps).filter(({ diff }) => diff) : [];
    for (const step of undone) tally.remark(step, "undone");
  };

  let failure: Outcome | undefined;
  try {
    const notified = [...place.notified, debt];
    failure = await runner.runSteps(steps, { ...place, notified, isValidated: true });
    const isDue = undo.length > before.changes || ledger.get(debt) !== undefined;
    const skip = job.isPlan ? "a plan does not validate" : undefined;
    const checking = { ...place, skip, isSelected: true, notified: [] };
    if (isDue) failure ??= await runner.runSteps([validate], checking);
  } catch (error) {
    await takeBack();
    throw error;
  }
  if (!failure?.problem) {
    if (!place.isValidated && !job.isPlan) undo.clear();
    ledger.remove([debt]);
    return undefined;
  }

  const hasWritten = undo.length > before.changes;
  await takeBack();
  if (!hasWritten) return failure;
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
