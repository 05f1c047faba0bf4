// A group's `validate`, `rescue` and `always`.
import { messageOf } from "../../apis/problem.ts";
import type { Group } from "../compile/model.ts";
import { Overlay } from "../module/overlay.ts";
import type { Host } from "../module/host.ts";
import { runProcess } from "../process/run.ts";
import { Frame } from "./frame.ts";
import { failureResultOf, type Outcome } from "./outcome.ts";
import type { Place, Written } from "./place.ts";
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
  const { handlers, tally, job } = run;
  const written: Written[] = [];
  const owed = handlers.owed();
  const { changed, unknown } = tally.counts;
  const firstStep = tally.steps.length;
  const undo = async (): Promise<string[]> => {
    const troubles = await restore(run, written);
    // A file that could not be put back is a change that its handlers must still hear of.
    if (troubles.length === 0) handlers.remove(handlers.owed().filter((id) => !owed.includes(id)));
    return troubles;
  };

  let failure: Outcome | undefined;
  try {
    failure = await runner.runSteps(steps, { ...place, written });
    // An earlier run that was cut off may have left changes that nothing has checked.
    const isDue =
      tally.counts.changed > changed || tally.counts.unknown > unknown || handlers.wereOwed;
    const skip = job.isPlan ? "a plan does not validate" : undefined;
    const checking = { ...place, skip, isSelected: true, notified: [] };
    if (isDue) failure ??= await runner.runSteps([validate], checking);
  } catch (error) {
    await undo();
    throw error;
  }
  if (!failure?.problem) {
    place.written?.push(...written);
    return undefined;
  }

  const troubles = await undo();
  if (written.length === 0) return failure;
  for (const step of tally.steps.slice(firstStep)) if (step.diff) tally.remark(step, "undone");
  const aside = troubles.length === 0 ? "The group's files were restored." : troubles.join(" ");
  const problem = { ...failure.problem, remedy: `${aside} ${failure.problem.remedy}` };
  return { ...failure, problem };
}

/** Puts back all that it can, last first, and says what it could not. */
async function restore(run: RunState, written: readonly Written[]): Promise<string[]> {
  const { journal, tally, facts, job, options } = run;
  const deadline = performance.now() + job.stepTimeoutMs;
  const host: Host = {
    overlay: () => new Overlay(),
    run: (request) => runProcess(request, deadline, options),
  };
  const troubles: string[] = [];
  for (const { kind, change, part, options: writeOptions } of written.toReversed()) {
    if (!kind.restore) continue;
    const { id, before, after } = change;
    try {
      const changes = [{ id, before: after, after: before, part }];
      journal.record(tally.steps, `restore ${id}`, { type: "changes", kind: kind.name, changes });
      await kind.restore(change, host, writeOptions);
    } catch (error) {
      troubles.push(`${id} could not be restored: ${messageOf(error)}.`);
    }
  }
  facts.forget();
  return troubles;
}

/** Runs `rescue` if the group failed, then `always`. Returns the failure that stands. */
export async function recover(
  runner: Runner,
  { rescue, always }: Group,
  place: Place,
  outcome: Outcome,
): Promise<Outcome | undefined> {
  let failure = outcome.problem && outcome;
  if (failure && rescue.length > 0) {
    const bound = new Map([["failure", constant(failureResultOf(failure))]]);
    const frame = new Frame(place.frame, bound);
    failure = await runner.runSteps(rescue, { ...place, frame });
    if (!failure) runner.run.tally.remark(outcome.report, "rescued");
  }
  const lastFailure = await runner.runSteps(always, place);
  return failure ?? lastFailure;
}
