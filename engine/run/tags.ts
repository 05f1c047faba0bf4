// Which steps `--tags` and `--skip-tags` leave out.
import type { Library } from "../compile/library.ts";
import type { Step } from "../compile/model.ts";
import { ALL, ALWAYS, NEVER, tagsWithin } from "../compile/tags.ts";
import type { TagSelection } from "../job.ts";
import type { Place } from "./place.ts";

/** Says why a step is left out, if it is. `place` has the step's own tags too. */
export function reasonToLeaveOut(
  step: Step,
  { tags: inherited, isSelected, isInHandler }: Place,
  { tags: asked = [], skipTags = [] }: TagSelection,
  library: Library,
): string | undefined {
  if (isInHandler) return undefined;
  const { ownTags } = step;
  const tags = ownTags ? [...inherited, ...ownTags] : inherited;
  const skipped = [...tags, ALL].find((tag) => skipTags.includes(tag));
  if (skipped !== undefined) return `left out by --skip-tags ${skipped}`;
  if (tags.some((tag) => asked.includes(tag))) return undefined;

  const isNever = (isSelected ? [...step.tags, ...(ownTags ?? [])] : tags).includes(NEVER);
  if (
    !isNever &&
    (asked.length === 0 || asked.includes(ALL) || isSelected || tags.includes(ALWAYS))
  )
    return undefined;
  const inside = tagsWithin([step], library, (it) => !it.ownTags);
  const wanted = isNever ? asked : [...asked, ALWAYS];
  if (wanted.some((tag) => inside.has(tag))) return undefined;
  return isNever ? `tagged "${NEVER}"` : "left out by --tags";
}
