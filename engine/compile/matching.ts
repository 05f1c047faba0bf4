import { COMPANION_FOLDERS, placesOf } from "../../apis/manifests/places.ts";
import { rootOf } from "../../apis/manifests/repository-includes.ts";
import { homeOf, ROLE_FOLDERS, roleOf, withinHome } from "../../apis/manifests/roles.ts";
import { Wildcard } from "../../apis/manifests/wildcards.ts";
import { isStandardPlace } from "../../apis/standard-taskbooks.ts";
import type { Read } from "../job.ts";
import { outside, type BookFiles, type Folder } from "./files.ts";

const ALL_FOLDERS = [...COMPANION_FOLDERS, ...ROLE_FOLDERS.keys()];

/** The files that a templated path may turn out to name. */
export function filesMatching(
  files: BookFiles,
  template: string,
  folder: Folder,
  reads: Set<Read>,
): string[] {
  const { roots } = files.outlook;
  // Beside a file of steps, `{{ name }}.yml` matches other such files.
  const places = new Wildcard(template).isVague
    ? [...roots, ""].map((root) => `${root}${folder}/${template}`)
    : placesOf(template, folder, folder === "steps" ? files.outlook : { roots });
  const wildcards = places.map((place) => new Wildcard(place));
  const isElsewhere = (path: string, home: string): boolean =>
    isStandardPlace(path) ||
    homeOf(path) !== home ||
    (roleOf(path) === "" ? COMPANION_FOLDERS : ALL_FOLDERS).some(
      (other) => other !== folder && withinHome(path).startsWith(`${other}/`),
    );
  const fits = (wildcard: Wildcard, path: string): boolean =>
    rootOf(wildcard.prefix) === rootOf(path) &&
    wildcard.matches(path) &&
    (withinHome(wildcard.prefix) !== "" || !isElsewhere(path, wildcard.prefix));
  const near = new Set(wildcards.flatMap(({ prefix }) => files.under(prefix, reads)));
  const matching = [...near].sort().filter((path) => wildcards.some((it) => fits(it, path)));
  if (matching.length === 0 && /^\/|(^|\/)\.\.\//.test(template)) throw outside(template, folder);
  return matching;
}
