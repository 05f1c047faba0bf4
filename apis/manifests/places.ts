// Where the files that a TaskBook names are looked for.
import { posix } from "node:path";
import { isStandardPlace, standardPlacesOf } from "../standard-taskbooks.ts";
import { rootOf, shownIncludedPath, withinRoot } from "./repository-includes.ts";
import { roleOf } from "./roles.ts";

/** Beside a manifest, these hold its TaskBooks' files and no manifests. */
export const COMPANION_FOLDERS = ["files", "templates", "steps", "vars", "modules"];

/** Travels among a TaskBook's files, and lists those that are executable, in JSON. */
export const EXECUTABLES = ".executables";

/** Where steps look for files, besides the manifest's folder. */
export interface Outlook {
  /** The folders of the roles and the Repository that they are in, innermost first. */
  roots: readonly string[];
  /** The folder of the included file that they are in. */
  beside?: string | undefined;
}

export const FROM_MANIFEST: Outlook = { roots: [] };

/** That of a file's own steps and templates, as far as its place says. */
export function outlookFrom(place: string): Outlook {
  const roots = [roleOf(place), rootOf(place)].filter((root) => root !== "");
  return { roots, beside: posix.dirname(place) };
}

/** That of the steps of an included file. A standard TaskBook takes the files of what includes it. */
export function outlookWithin(place: string, outer: Outlook): Outlook {
  const [root, beside] = [rootOf(place), posix.dirname(place)];
  if (isStandardPlace(place)) return { ...outer, beside };
  const kept = outer.roots.filter((it) => ["", root].includes(rootOf(it)));
  return { roots: root === "" || kept.includes(root) ? kept : [root, ...kept], beside };
}

/**
 * From the manifest's folder, in the order in which they are tried: in each root and then in the
 * manifest's folder, the path itself and the same in its companion folder. Steps are first looked
 * for `beside` the file that names them, and last among the standard TaskBooks. None if the path
 * leads out of the manifest's folder.
 */
export function placesOf(path: string, folder: string, outlook = FROM_MANIFEST): string[] {
  if (path.startsWith("/") || path.includes("\0")) return [];
  if (rootOf(path) !== "") return [path];
  const { roots, beside } = outlook;
  const near = beside === undefined ? [] : [`${beside}/`];
  const nearRole = near.map(roleOf).filter((role) => role !== "");
  const foldersOf = (root: string): string[] => {
    if (roleOf(root) === "") return staysInside(path) ? [root, `${root}${folder}/`] : [];
    return [`${root}${folder}/`, root, ...(nearRole.includes(root) ? near : [])];
  };
  const folders = [...roots, "", ...nearRole].flatMap(foldersOf);
  const places = (folder === "steps" ? [...near, ...folders] : folders).flatMap((it) =>
    placeIn(it, path),
  );
  const standard = folder === "steps" && staysInside(path) ? standardPlacesOf(path) : [];
  return [...new Set([...places, ...standard])];
}

/** None if the path leads out of the manifest's folder, or out of the Repository's root. */
function placeIn(folder: string, path: string): string[] {
  const place = posix.join(withinRoot(folder), path);
  return staysInside(place) ? [rootOf(folder) + place] : [];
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
export function folderPlacesOf(path: string, outlook?: Outlook): string[] {
  const places = placesOf(path, "files", outlook).map((place) => place.replace(/\/$/, ""));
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
