// Steps that are included from a Repository travel among a TaskBook's files, as the standard
// TaskBooks do, under a root such as `<git:infra@v1.2:roles/web>/`. So a run pins them as it pins any file.
import { posix } from "node:path";
import { gitPath, gitRef } from "../schema/git.ts";
import { objectName } from "../kinds/metadata.ts";
import { fields, type Fields } from "../schema/fields.ts";

export const REPOSITORY_INCLUDE_FIELDS = {
  repository: objectName().describe("A Repository of the TaskBook's namespace."),
  ref: gitRef().optional().describe("A branch, tag or commit. The default is the Repository's."),
  path: gitPath().describe("The file, from the top of the repository."),
};
export const REPOSITORY_INCLUDE = fields(REPOSITORY_INCLUDE_FIELDS);

export type RepositoryInclude = Fields<typeof REPOSITORY_INCLUDE_FIELDS>;

const ROOT = /^<git:([^<>:]+):([^<>]*)>\//;

/** Such as `infra@v1.2`, or `infra` for the Repository's own ref. */
export function sourceOf({ repository, ref }: Omit<RepositoryInclude, "path">): string {
  return ref === undefined ? repository : `${repository}@${ref}`;
}

export function splitSource(source: string): Omit<RepositoryInclude, "path"> {
  const [repository = "", ...ref] = source.split("@");
  return { repository, ref: ref.length > 0 ? ref.join("@") : undefined };
}

/**
 * The folder that stands in for a manifest's: the one above `steps/`, or else the file's own. The
 * file's `templates/` and `files/` are there.
 */
export function baseOf(path: string): string {
  const folders = path.split("/").slice(0, -1);
  const depth = folders.lastIndexOf("steps");
  return folders.slice(0, depth === -1 ? undefined : depth).join("/");
}

/** Where the included file is among a TaskBook's files. */
export function placeOfInclude(include: RepositoryInclude): string {
  const base = baseOf(include.path);
  return `<git:${sourceOf(include)}:${base}>/${include.path.slice(base === "" ? 0 : base.length + 1)}`;
}

/** With its last slash. Empty for one of the TaskBook's own files. */
export function rootOf(place: string): string {
  return ROOT.exec(place)?.[0] ?? "";
}

export function withinRoot(place: string): string {
  return place.slice(rootOf(place).length);
}

/** As git would name it: `infra@v1.2:roles/web/steps/base.yaml`. */
export function shownIncludedPath(place: string): string {
  const [root = "", source = "", base = ""] = ROOT.exec(place) ?? [];
  return root === "" ? place : `${source}:${posix.join(base, place.slice(root.length))}`;
}
