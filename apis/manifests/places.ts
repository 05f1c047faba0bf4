// Where the files that a TaskBook names are looked for.
import { posix } from "node:path";

/** Beside a manifest, these hold its TaskBooks' files and no manifests. */
export const COMPANION_FOLDERS = ["files", "templates", "steps", "vars"];

/**
 * From the manifest's folder: the path itself, in its companion folder, and `beside` the file that
 * names it. None if the path leads out of the manifest's folder.
 */
export function placesOf(path: string, folder: string, beside?: string): string[] {
  if (path.startsWith("/") || path.includes("\0")) return [];
  const places = staysInside(path) ? [posix.normalize(path), posix.join(folder, path)] : [];
  const near = beside === undefined ? [] : [posix.join(beside, path)].filter(staysInside);
  return [...new Set([...places, ...near])];
}

function staysInside(path: string): boolean {
  return !/^\.\.(\/|$)/.test(posix.normalize(path));
}

export function isYamlName(path: string): boolean {
  return /\.(ya?ml|json)$/i.test(path);
}
