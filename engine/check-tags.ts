import type { ProblemData } from "../apis/problem.ts";
import { didYouMean } from "../apis/suggest.ts";
import { quoted } from "../apis/values/value.ts";
import { isUnfetched } from "./compile/repository-include.ts";
import { ALL, ALWAYS, NEVER, tagsWithin } from "./compile/tags.ts";
import { compileTaskBook } from "./compile/taskbook.ts";
import type { TagSelection, TaskBook } from "./job.ts";
import type { ModuleSet } from "./module/module-set.ts";

/** Those of these tags that no step has. One that is misspelt would run nothing, or too much. */
export function unknownTags(
  { tags = [], skipTags = [] }: TagSelection,
  taskBooks: readonly TaskBook[],
  modules: ModuleSet,
): ProblemData[] {
  const isPartial = (book: TaskBook): boolean =>
    compileTaskBook(book, modules).problems.some(isUnfetched);
  if (taskBooks.some(isPartial)) return [];
  const known = new Set(
    taskBooks.flatMap((taskBook) => {
      const { steps, library } = compileTaskBook(taskBook, modules);
      return [...tagsWithin(steps, library)];
    }),
  );
  return [...tags, ...skipTags]
    .filter((tag) => !known.has(tag) && ![ALL, ALWAYS, NEVER].includes(tag))
    .map((tag) => ({
      code: "Usage",
      message: `no step has the tag ${quoted(tag)}`,
      remedy: didYouMean(tag, known),
    }));
}
