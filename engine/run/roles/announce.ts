// A role that is not private is known to the steps around it before it runs, and if it never does.
import { FROM_MANIFEST, outlookWithin } from "../../../apis/manifests/places.ts";
import type { Library } from "../../compile/library.ts";
import { isContainer, type Step } from "../../compile/model.ts";
import { filesOfRole } from "../../compile/roles.ts";
import type { Read } from "../../job.ts";
import { Frame } from "../frame.ts";
import { OUTERMOST, type Place } from "../place.ts";
import type { RunState } from "../state.ts";
import { frameWithin, loadRole, type LoadedRole } from "./role.ts";

/** As much of a step's place as can be told before its turn. */
interface Approach extends Pick<Place, "frame" | "conditions"> {
  /** Whether its handlers need more than that, such as an item or a node. */
  dependsOnTurn?: boolean;
}

export interface Sighting extends LoadedRole {
  step: Step;
  /** That of its handlers. */
  approach: Approach;
}

/** Shows the variables of the roles among these steps, and lets their handlers be notified. */
export function announceRoles(run: RunState, steps: readonly Step[], place: Place): void {
  const { library, globals, handlers } = run;
  const commons = place.commons ?? globals.commons;
  if (!commons) return;
  const roles = rolesWithin(steps, library, globals.reads, place);
  commons.show(roles);
  for (const { step, approach, handlers: file } of roles) {
    const { frame, conditions, dependsOnTurn } = approach;
    if (!file?.handlers.length || dependsOnTurn) continue;
    const standIns = handlers.roster.standInsOf(commons);
    if (standIns.has(step)) continue;
    standIns.set(step, handlers.roster.adopt(file, { ...place, frame, conditions }).handlers[0]);
  }
}

/** As far as names that are written out lead. Each comes after those that it runs itself. */
export function rolesWithin(
  steps: readonly Step[],
  library: Library,
  reads = new Set<Read>(),
  { frame: outermost, conditions }: Approach = OUTERMOST,
): Sighting[] {
  const entered = new Set<readonly Step[]>();
  const within = (list: readonly Step[], outer: Approach): Sighting[] => {
    if (entered.has(list)) return [];
    entered.add(list);
    return list.filter(isContainer).flatMap((step) => at(step, approachTo(step, outer)));
  };
  const at = (step: Step, approach: Approach): Sighting[] => {
    const { body, vars, locals } = step;
    const { frame: around } = approach;
    const outlook = around?.outlook ?? FROM_MANIFEST;
    if (body.type === "steps") {
      const inner = [...body.steps, ...body.rescue, ...body.always];
      return within(inner, { ...approach, frame: Frame.of(step, around) });
    }
    if (body.type === "include" && body.path.literal !== undefined) {
      const [path = ""] = body.candidates;
      const { steps: inner = [], params } = library.includedFiles.get(path) ?? {};
      const frame = new Frame(around, vars, { locals, outlook: outlookWithin(path, outlook) });
      const found = within(inner, { ...approach, frame, ...(params && { dependsOnTurn: true }) });
      if (found.length > 0) reads.add(`file:${path}`);
      return found;
    }
    if (body.type !== "role" || !body.literal || body.isPrivate) return [];

    const role = loadRole(filesOfRole(body.literal, library.files.within(outlook), reads), library);
    const to = (part: "steps" | "handlers"): Approach => ({
      ...approach,
      frame: frameWithin(role, step, around, part),
    });
    const nested = within(role.script?.steps ?? [], to("steps"));
    return [...nested, { ...role, step, approach: to("handlers") }];
  };
  return within(steps, { frame: outermost, conditions });
}

function approachTo(step: Step, { frame, conditions, dependsOnTurn }: Approach): Approach {
  const { loop, isDelegated, isSecret, surrounds, whenEach, written } = step;
  const isDryRun = Boolean(written.get("dryRun")?.value);
  return {
    frame,
    conditions: whenEach ? [...conditions, whenEach] : conditions,
    dependsOnTurn: dependsOnTurn || !!loop || isDelegated || isSecret || surrounds || isDryRun,
  };
}
