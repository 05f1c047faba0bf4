import type { Library } from "./library.ts";
import type { Step } from "./model.ts";

/** Every name that a step could give a value to, through all the files that it may name. */
export function namesAssignedBy(step: Step, library: Library): Set<string> {
  const names = [...library.stepsWithin([step])].flatMap((inner) => {
    const { body, register } = inner;
    const own = register === undefined || inner === step ? [] : [register];
    if (body.type === "set") return [...own, ...body.values.keys()];
    if (body.type !== "loadVars") return own;
    if (body.as !== undefined) return [...own, body.as];
    return [...own, ...body.candidates.flatMap((path) => library.namesIn(path))];
  });
  return new Set(names);
}
