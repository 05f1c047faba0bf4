// Where the files that a TaskBook names are looked for.
import { posix } from "node:path";
import { isStandardPlace, standardPlacesOf } from "../standard-taskbooks.ts";
import { rootOf, shownIncludedPath } from "./repository-includes.ts";

/** Beside a manifest, these hold its TaskBooks' files and no manifests. */
export const COMPANION_FOLDERS = ["files", "templates", "steps", "vars", "modules"];

/** Travels among a TaskBook's files, and lists those that are executable, in JSON. */
export const EXECUTABLES = ".executables";

/**
 * From the manifest's folder: `beside` the file that names it, the path itself, and in its companion
 * folder; for steps, then among the standard TaskBooks. None if the path leads out of that folder.
 * For a file from a Repository, its own `root` comes before the manifest's folder.
 */
export function placesOf(path: string, folder: string, beside?: string, root = ""): string[] {
  if (path.startsWith("/") || path.includes("\0")) return [];
  if (rootOf(path) !== "") return [path];
  const own = staysInside(path) ? [posix.normalize(path), posix.join(folder, path)] : [];
  const places = [...own.map((place) => root + place), ...own];
  const near = beside === undefined ? [] : [posix.join(beside, path)].filter(staysInside);
  const standard = folder === "steps" && staysInside(path) ? standardPlacesOf(path) : [];
  return [...new Set([...near, ...places, ...standard])];
}

/** How a TaskBook's file is named to the user, given the folder of its manifest. */
export function shownPathOf(place: string, manifestFolder: string): string {
  if (rootOf(place) !== "") return shownIncludedPath(place);
  return isStandardPlace(place) ? place : posix.join(manifestFolder, place);
}

/** Where the module that a key of a step names would be, if it were the user's own. */
export function placesOfModule(key: string): string[] {
  return /^[a-z][\w-]*$/i.test(key) ? [`modules/${key}.js`, `modules/${key}.mjs`] : [];
}

/** Where a folder to copy may be. The manifest's own is no such place: it holds what is private. */
export function folderPlacesOf(path: string, root = ""): string[] {
  const places = placesOf(path, "files", undefined, root).map((place) => place.replace(/\/$/, ""));
  return places.includes(".") ? [] : places;
}

/** An entry of a list of files, in one spelling. The manifest's own folder cannot be one. */
export function listedPath(written: string): string | undefined {
  const path = posix.normalize(written).replace(/\/$/, "");
  const isSound = !/^\/|\p{Cc}/u.test(written) && staysInside(path) && path !== ".";
  return isSound ? path : undefined;
}

function staysInside(path: string): boolean {
  return !/^\.\.(\/|$)/.test(posix.normalize(path));
}

export function isYamlName(path: string): boolean {
  return /\.(ya?ml|json)$/i.test(path);
}

/** The folder above the companion folder that a file is in, if it is in one of these. */
export function manifestFolderOf(file: string, companions = COMPANION_FOLDERS): string | undefined {
  const folder = posix.dirname(file);
  const names = posix.resolve(folder).split("/").reverse();
  const depth = names.findIndex((name) => companions.includes(name));
  return depth === -1 ? undefined : posix.join(folder, ...Array<string>(depth + 1).fill(".."));
}
