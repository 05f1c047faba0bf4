// A role that is not private is known to the steps around it before it runs, and if it never does.
import { FROM_MANIFEST, outlookWithin } from "../../../apis/manifests/places.ts";
import type { Library } from "../../compile/library.ts";
import type { Step } from "../../compile/model.ts";
import { filesOfRole } from "../../compile/roles.ts";
import type { Read } from "../../job.ts";
import { Frame } from "../frame.ts";
import type { Place } from "../place.ts";
import type { RunState } from "../state.ts";
import { frameWithin, loadRole, type LoadedRole } from "./role.ts";

export interface Sighting extends LoadedRole {
  step: Step;
  /** Undefined if its handlers need what only its turn can say, such as an item or a node. */
  frame: Frame | undefined;
}

/** Shows the variables of the roles among these steps, and lets their handlers be notified. */
export function announceRoles(run: RunState, steps: readonly Step[], place: Place): void {
  const { library, globals, handlers } = run;
  const commons = place.commons ?? globals.commons;
  const roles = rolesWithin(steps, place.frame, library, globals.reads);
  commons?.show(roles);
  for (const { step, frame, handlers: file } of roles) {
    if (!commons || !file?.handlers.length || !frame || commons.standIns.has(step)) continue;
    commons.standIns.set(step, handlers.roster.adopt(file, { ...place, frame }).handlers[0]);
  }
}

/** As far as names that are written out lead. Each comes after those that it runs itself. */
export function rolesWithin(
  steps: readonly Step[],
  outer: Frame | undefined,
  library: Library,
  reads: Set<Read>,
): Sighting[] {
  const entered = new Set<readonly Step[]>();
  const within = (
    list: readonly Step[],
    around: Frame | undefined,
    isPlain: boolean,
  ): Sighting[] => {
    if (entered.has(list)) return [];
    entered.add(list);
    return list.flatMap((step) => at(step, around, isPlain && !dependsOnTurn(step)));
  };
  const at = (step: Step, around: Frame | undefined, isPlain: boolean): Sighting[] => {
    const { body } = step;
    const outlook = around?.outlook ?? FROM_MANIFEST;
    if (body.type === "steps") {
      const inner = [...body.steps, ...body.rescue, ...body.always];
      return within(inner, Frame.of(step, around), isPlain);
    }
    if (body.type === "include" && body.path.literal !== undefined) {
      const path = body.candidates[0] ?? "";
      const file = library.includedFiles.get(path);
      const frame = new Frame(around, step.vars, {
        locals: step.locals,
        outlook: outlookWithin(path, outlook),
      });
      const found = within(file?.steps ?? [], frame, isPlain && !file?.params);
      if (found.length > 0) reads.add(`file:${path}`);
      return found;
    }
    if (body.type !== "role" || !body.literal || body.isPrivate) return [];

    const role = loadRole(filesOfRole(body.literal, library.files.within(outlook), reads), library);
    const nested = within(
      role.script?.steps ?? [],
      frameWithin(role, step, around, "steps"),
      isPlain,
    );
    const frame = isPlain ? frameWithin(role, step, around, "handlers") : undefined;
    return [...nested, { ...role, step, frame }];
  };
  return within(steps, outer, true);
}

function dependsOnTurn({ loop, isDelegated, isSecret, surrounds, written }: Step): boolean {
  return !!loop || isDelegated || isSecret || surrounds || !!written.get("dryRun")?.value;
}
