// What is settled about a step before it is carried out.
import type { Value } from "../../apis/values/value.ts";
import type { Settings, Step } from "../compile/model.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { labelOf, oneLine } from "./label.ts";
import { outcomeOfError, type Outcome } from "./outcome.ts";
import type { Place } from "./place.ts";
import type { Scope } from "./scope.ts";

/** Says why a step is skipped, if it is. It may also end the step by throwing. */
export type Check = (scope: Scope) => string | undefined;

export interface Preliminaries {
  label: string;
  /** The outcome of a step that is not to be carried out. */
  foregone?: Outcome;
  /** The node that is to carry it out. */
  delegate?: string;
}

export function reasonToSkip({ when }: Step, scope: Scope): string | undefined {
  const clause = when?.(scope);
  return clause === undefined ? undefined : oneLine(`does not hold: ${clause}`);
}

export async function preliminariesOf(
  { step, scope, place, item }: { step: Step; scope: Scope; place: Place; item: Value | undefined },
  check: Check,
): Promise<Preliminaries> {
  const { doubt, isSecret } = place;
  let foregone = doubt === undefined ? undefined : outcomeOfError(new Unknowable(doubt));
  let delegate: Settings["node"];
  try {
    const note = await whenReady(() => check(scope));
    if (note !== undefined) foregone = { status: "skipped", note };
    else if (step.isDelegated) {
      delegate = (await whenReady(() => step.settings.renderOne("node", scope))) as typeof delegate;
    }
  } catch (error) {
    foregone ??= outcomeOfError(error);
  }
  const isPatient = foregone?.status !== "skipped";
  const label = await whenReady(() => labelOf(step, scope, { item, isPatient, isSecret }));
  return { label, foregone, delegate: delegate ?? place.delegate };
}
