// `unlessDone`: which roles a run has been through.
import { encodeValue } from "../../../apis/values/codec.ts";
import type { Step } from "../../compile/model.ts";
import { filesOfRole, type RoleFiles } from "../../compile/roles.ts";
import { located } from "../include.ts";
import type { Outcome } from "../outcome.ts";
import type { Place } from "../place.ts";
import type { Scope } from "../scope.ts";
import type { RunState } from "../state.ts";

/** Variables count as they are written, in any order. */
export function doneKeyOf(files: RoleFiles, { written }: Step): string {
  const given = ["vars", "locals"].map((key) =>
    (written.get(key)?.entries() ?? []).map(([name, it]) => name + encodeValue([it.value])).sort(),
  );
  return JSON.stringify([files, given]);
}

export function reasonToSkipRole(run: RunState, step: Step, scope: Scope): string | undefined {
  const { body } = step;
  if (body.type !== "role" || !body.isUnlessDone) return undefined;
  const choice = body.choose(scope);
  const files = located(body.at, () => filesOfRole(choice, scope.bookFiles, run.globals.reads));
  return run.doneRoles.has(doneKeyOf(files, step)) ? "it has run already" : undefined;
}

/** A role is done once it has ended well, unless all of its steps were skipped or only planned. */
export async function notingDone(
  { tally, doneRoles }: RunState,
  { doneKey, inside }: { doneKey: string; inside: Place },
  work: () => Promise<Outcome | undefined>,
): Promise<Outcome | undefined> {
  const taken = (): number => tally.steps.length - tally.counts.skipped;
  const before = taken();
  const failure = await work();
  const isSure = inside.doubt === undefined && !inside.dryRun;
  if (!failure && isSure && taken() > before) doneRoles.add(doneKey);
  return failure;
}
