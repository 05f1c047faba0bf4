// What is settled about a step before it is carried out.
import type { Value } from "../../apis/values/value.ts";
import { isInclusion, isWrittenOut, type Settings, type Step } from "../compile/model.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { labelOf } from "./label.ts";
import { oneLine } from "./one-line.ts";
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
  /** What its own `dryRun` says. */
  isDryRun?: boolean;
}

export function reasonToSkip(step: Step, scope: Scope, place: Place): string | undefined {
  const inherited = passesConditionsOn(step, place) ? [] : place.conditions;
  for (const condition of step.when ? [...inherited, step.when] : inherited) {
    const clause = condition(scope);
    if (clause !== undefined) return oneLine(`does not hold: ${clause}`);
  }
  return undefined;
}

/** A container with nothing of its own to work out leaves `whenEach` to its steps. */
function passesConditionsOn({ body, when, loop, once }: Step, { includes }: Place): boolean {
  if (when || loop || once) return false;
  if (!isInclusion(body)) return body.type === "steps";
  return isWrittenOut(body) && !body.candidates.some((it) => includes.includes(it));
}

export async function preliminariesOf(
  { step, scope, place, item }: { step: Step; scope: Scope; place: Place; item: Value | undefined },
  check: Check,
): Promise<Preliminaries> {
  const { doubt, isSecret } = place;
  let foregone = doubt === undefined ? undefined : outcomeOfError(new Unknowable(doubt));
  let delegate: Settings["node"];
  let isDryRun: Settings["dryRun"];
  try {
    const note = await whenReady(() => check(scope));
    if (note !== undefined) foregone = { status: "skipped", note };
    else {
      await whenReady(() => {
        delegate = step.settings.renderOne("node", scope) as typeof delegate;
        isDryRun = step.settings.renderOne("dryRun", scope) as typeof isDryRun;
      });
    }
  } catch (error) {
    foregone ??= outcomeOfError(error);
  }
  const isPatient = foregone?.status !== "skipped";
  const label = await whenReady(() => labelOf(step, scope, { item, isPatient, isSecret }));
  return { label, foregone, delegate: delegate ?? place.delegate, isDryRun };
}
