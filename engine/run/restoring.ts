// Takes back the changes of groups whose `validate` did not pass.
import { isDeepStrictEqual } from "node:util";
import { messageOf, Problem } from "../../apis/problem.ts";
import type { Change, ResourceKind } from "../module/resource.ts";
import { hostOf } from "./host.ts";
import { oneLine } from "./one-line.ts";
import type { RunState } from "./state.ts";

/** Restores all but the first `kept` changes of the undo log. It throws if it cannot restore all. */
export async function restore(run: RunState, kept: number): Promise<void> {
  await undoEach(run, kept, () => Promise.resolve(true));
}

/** What a run that was cut off had not validated is taken back, unless someone has altered it since. */
export async function restoreLeftovers(run: RunState): Promise<void> {
  const { undo, job, forecast, tally } = run;
  // A plan may be running beside the run whose log that is.
  if (undo.length === 0 || (job.isPlan && undo.isInUse)) return;
  const host = hostOf(run.options, Infinity, forecast);
  const restored = new Set<string>();
  await undoEach(run, 0, async (kind, { id, before, after }) => {
    const planned = forecast.overlay(kind).get(id);
    const now = planned === undefined ? await kind.read(id, host) : planned;
    if (!isDeepStrictEqual(now, after)) return false;
    restored.add(id);
    if (job.isPlan) forecast.expect(kind, { id, before: after, after: before }, host);
    return !job.isPlan;
  });
  if (restored.size === 0) return;
  const note = "a run was cut off before it had validated them";
  tally.add(oneLine(`restore ${[...restored].join(", ")}`), { status: "changed", note });
}

type Decide = (kind: ResourceKind, change: Change) => Promise<boolean>;

async function undoEach(run: RunState, kept: number, isWanted: Decide): Promise<void> {
  const { undo, journal, tally, facts, job, library } = run;
  const host = hostOf(run.options, performance.now() + job.stepTimeoutMs);
  const troubles: string[] = [];
  for (let index = undo.length - 1; index >= kept; index--) {
    const { kind: name, change, options } = undo.read(index);
    const { id } = change;
    try {
      const kind = library.kindNamed(name);
      if (!kind?.undo?.restore || !(await isWanted(kind, change))) continue;
      run.glimpses.suspend();
      journal.record(tally.steps, `restore ${id}`, { type: "restore" });
      await kind.undo.restore(change, host, options);
    } catch (error) {
      troubles.push(`${id} (${messageOf(error)})`);
    }
  }
  facts.forget();
  // It is said once. Were it tried again first, no later run could get to put it right.
  if (!job.isPlan) undo.truncate(kept);
  if (troubles.length > 0) {
    throw new Problem({
      code: "StepFailed",
      message: `a group did not pass its validation, and cannot be restored: ${troubles.join(", ")}`,
      remedy: "Put that right on the node, or in the TaskBook. Its validation is still owed.",
    });
  }
}
