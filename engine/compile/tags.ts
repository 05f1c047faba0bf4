import type { Library } from "./library.ts";
import type { Step } from "./model.ts";

/** Stands for every step but those that are tagged `never`. */
export const ALL = "all";
/** Runs whatever `--tags` asks for, unless it is skipped by name. */
export const ALWAYS = "always";
/** Runs only if one of its tags is asked for. */
export const NEVER = "never";

/** Those of these steps, their groups, and the files that they may include, if it `enters` them. */
export function tagsWithin(
  steps: readonly Step[],
  library: Library,
  enters?: (step: Step) => boolean,
): Set<string> {
  return new Set(
    [...library.stepsWithin(steps, enters)].flatMap(({ tags, ownTags = [] }) => [
      ...tags,
      ...ownTags,
    ]),
  );
}
