// A group's `validate`, `rescue` and `always`.
import type { Group } from "../compile/model.ts";
import { Suspended } from "../module/host.ts";
import { Frame } from "./frame.ts";
import { debtOf, idOf, type Ledger } from "./handlers/ledger.ts";
import { failureResultOf, type Outcome } from "./outcome.ts";
import { STAGES, within, type Place } from "./place.ts";
import { restore } from "./restoring.ts";
import { constant } from "./scope.ts";
import type { Runner, RunState } from "./state.ts";

/** With `validate`, a group's changes to files stand only if all of it succeeds. */
export async function runValidated(
  runner: Runner,
  { steps, validate }: Group,
  place: Place,
): Promise<Outcome | undefined> {
  if (!validate) return runner.runSteps(steps, place);

  const { run } = runner;
  const { tally, job, undo, transcript } = run;
  const { ledger } = run.handlers;
  const { holdings } = run.tenure;
  const debt = noteValidation(run, validate, place);
  const found = await transcript.decide("validated", () => ({
    ids: ledger.ids(),
    changes: undo.length,
  }));
  const owed = new Set([...found.ids, debt]);
  const before = { steps: tally.steps.length, changes: found.changes, stakes: holdings.count };
  const takeBack = async (): Promise<void> => {
    const changed = tally.steps.slice(before.steps).filter(({ status }) => status === "changed");
    const dropped = ledger.ids().filter((id) => !owed.has(id) && isNotification(id));
    const hasWritten = undo.length > before.changes;
    // What a command changed stands, and so does what cannot be restored. Their handlers must hear
    // of that once it is found sound.
    let isWhollyUndone = false;
    holdings.retract(before.stakes);
    try {
      if (!transcript.isReplaying) await restore(run, before.changes);
      isWhollyUndone = changed.every(({ diff }) => diff);
    } finally {
      const parked = dropped.map((id) => idOf({ kind: "parked", validation: debt, id }));
      if (!isWhollyUndone) ledger.add(parked);
      ledger.remove(dropped);
    }
    for (const step of changed) if (hasWritten && step.diff) tally.remark(step, "undone");
  };

  let failure: Outcome | undefined;
  try {
    const notified = [...place.notified, debt];
    failure = await runner.runSteps(steps, { ...place, notified, isValidated: true });
    const isDue = await transcript.decide(
      "validate",
      () => undo.length > before.changes || ledger.get(debt) !== undefined,
    );
    const skip = job.isPlan ? "a plan does not validate" : undefined;
    const checking = {
      ...place,
      skip,
      conditions: [],
      ignoresErrors: false,
      isSelected: true,
      notified: [],
      isInHandler: true,
    };
    if (isDue)
      failure ??= await runner.runSteps([validate.step], within(checking, STAGES.validate));
  } catch (error) {
    if (!(error instanceof Suspended)) await takeBack();
    throw error;
  }
  if (!failure?.problem) {
    if (!place.isValidated && !job.isPlan && !transcript.isReplaying) undo.clear();
    settle(ledger, debt);
    return undefined;
  }

  const hasWritten = undo.length > before.changes;
  await takeBack();
  if (!hasWritten) return failure;
  const remedy = `The group's files were restored. ${failure.problem.remedy}`;
  return { ...failure, problem: { ...failure.problem, remedy } };
}

/** A validation is owed as a handler is, from its group's first change until it has passed. */
export function noteValidation(
  { handlers }: RunState,
  { key, step }: NonNullable<Group["validate"]>,
  place: Place,
): string {
  const debt = idOf({ kind: "validation", key, lineage: place.lineage });
  handlers.validations.set(debt, {
    step,
    place: { ...place, conditions: [], ignoresErrors: false },
  });
  return debt;
}

function isNotification(id: string): boolean {
  const { kind } = debtOf(id);
  return kind !== "validation" && kind !== "parked" && kind !== "recorded";
}

function settle(ledger: Ledger, validation: string): void {
  if (!ledger.get(validation)) return;
  const parked = ledger.ids().flatMap((id) => {
    const debt = debtOf(id);
    return debt.kind === "parked" && debt.validation === validation
      ? [{ id, notified: debt.id }]
      : [];
  });
  ledger.add(parked.map(({ notified }) => notified));
  ledger.remove([validation, ...parked.map(({ id }) => id)]);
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
    failure = await runner.runSteps(rescue, {
      ...within(place, STAGES.rescue),
      frame,
      isInRescue: true,
    });
    if (!failure) runner.run.tally.remark(failed?.report, "rescued");
  }
  const lastFailure = await runner.runSteps(always, within(place, STAGES.always));
  return failure ?? lastFailure;
}
