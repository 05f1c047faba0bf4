// `include: {repository, ref, path}`. The cluster has put the file among the TaskBook's own.
import { placeOfInclude, REPOSITORY_INCLUDE } from "../../apis/manifests/repository-includes.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { Compilation } from "./compilation.ts";
import type { Include } from "./model.ts";

export function compileRepositoryInclude(
  part: Sourced,
  compilation: Compilation,
): Include | undefined {
  const { problems } = compilation;
  const { at } = part;
  const include = problems.attempt(at, () => parseWith(REPOSITORY_INCLUDE, part, "include"));
  if (!include) return undefined;

  const place = placeOfInclude(include);
  const isHere = compilation.files.has(place);
  if (!isHere) {
    problems.add({
      code: "Unfetched",
      at,
      message: `only a cluster can include from the Repository "${include.repository}"`,
      remedy: "Apply it to a cluster, or put the file in steps/ and include it by its path.",
    });
  }
  return {
    type: "include",
    path: { render: () => place, literal: place, at },
    candidates: isHere ? compilation.refer("include", place, false, at) : [],
  };
}

export function isUnfetched({ code }: ProblemData): boolean {
  return code === "Unfetched";
}
