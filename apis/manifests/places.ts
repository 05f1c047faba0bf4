// Where the files that a TaskBook names are looked for.
import { posix } from "node:path";

/** Beside a manifest, these hold its TaskBooks' files and no manifests. */
export const COMPANION_FOLDERS = ["files", "templates", "steps", "vars", "modules"];

/** Travels among a TaskBook's files, and lists those that are executable, in JSON. */
export const EXECUTABLES = ".executables";

/**
 * From the manifest's folder: `beside` the file that names it, the path itself, and in its companion
 * folder. None if the path leads out of the manifest's folder.
 */
export function placesOf(path: string, folder: string, beside?: string): string[] {
  if (path.startsWith("/") || path.includes("\0")) return [];
  const places = staysInside(path) ? [posix.normalize(path), posix.join(folder, path)] : [];
  const near = beside === undefined ? [] : [posix.join(beside, path)].filter(staysInside);
  return [...new Set([...near, ...places])];
}

/** Where the module that a key of a step names would be, if it were the user's own. */
export function placesOfModule(key: string): string[] {
  return /^[a-z][\w-]*$/i.test(key) ? [`modules/${key}.js`, `modules/${key}.mjs`] : [];
}

/** Where a folder to copy may be. The manifest's own is no such place: it holds what is private. */
export function folderPlacesOf(path: string): string[] {
  const places = placesOf(path, "files").map((place) => place.replace(/\/$/, ""));
  return places.includes(".") ? [] : places;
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
