import type { Library } from "./library.ts";
import { allSteps, type Step } from "./model.ts";

/** Runs whatever `--tags` asks for, unless it is skipped by name. */
export const ALWAYS = "always";
/** Runs only if one of its tags is asked for. */
export const NEVER = "never";

/** Those of these steps, their groups, and all files that they may include. */
export function tagsWithin(steps: readonly Step[], library: Library): Set<string> {
  const tags = new Set<string>();
  const lists = new Set([steps]);
  for (const list of lists) {
    for (const { tags: own, body } of allSteps(list)) {
      for (const tag of own) tags.add(tag);
      const paths = body.type === "include" ? body.candidates : [];
      for (const path of paths) lists.add(library.includedFiles.get(path)?.steps ?? list);
    }
  }
  return tags;
}
