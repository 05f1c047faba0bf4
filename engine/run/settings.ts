import type { Settings, Step } from "../compile/model.ts";
import type { Place } from "./place.ts";
import type { Scope } from "./scope.ts";
import type { RunState } from "./state.ts";

/** A step's time limit and handlers, together with those of the groups around it. */
export function renderSettings(
  { handlers, clock }: RunState,
  { settings }: Step,
  scope: Scope,
  place: Place,
): Pick<Place, "deadline" | "notified" | "ignoresErrors"> {
  const timeout = settings.renderOne("timeout", scope) as Settings["timeout"];
  const own = handlers.resolve(settings.renderOne("notify", scope), place);
  // It is needed only after a failure, which is too late to hear that it cannot be rendered.
  settings.renderOne("ignoreErrors", scope);

  const ignoreEach = settings.renderOne("ignoreEach", scope) as Settings["ignoreEach"];
  const deadline =
    timeout === undefined
      ? place.deadline
      : Math.min(clock.now() + timeout, place.deadline ?? Infinity);
  return {
    deadline,
    notified: own.length === 0 ? place.notified : [...place.notified, ...own],
    ignoresErrors: ignoreEach ?? place.ignoresErrors,
  };
}
