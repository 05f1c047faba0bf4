// The TaskBooks that ship with tend. Those that a TaskBook includes travel among its own files, so
// every node runs the text that was applied, whichever version of tend the node has.
import { posix } from "node:path";
import { fileURLToPath } from "node:url";

const NAMES = [
  "base",
  "consul",
  "firewall",
  "nginx-site",
  "patch",
  "rabbitmq",
  "role-control",
  "role-dns",
  "role-ingress",
  "role-work",
  "service",
  "ssh",
  "users",
];
const PREFIX = "tend/";
/** Their folder among a TaskBook's files, under a name that none of the user's would have. */
const FOLDER = "<tend>";

/** As an `include` names them. */
export const STANDARD_TASKBOOKS = NAMES.map((name) => PREFIX + name);

/** Where `tend/NAME` would be among a TaskBook's files. The name may be a template. */
export function standardPlacesOf(path: string): string[] {
  return path.startsWith(PREFIX) ? [`${FOLDER}/${path.slice(PREFIX.length)}.yaml`] : [];
}

export function isStandardPlace(place: string): boolean {
  return place.startsWith(`${FOLDER}/`);
}

/** The file in the package. Both this source and the built program are one folder deep in it. */
export function standardFileAt(place: string): string {
  return fileURLToPath(new URL(`../taskbooks/${posix.basename(place)}`, import.meta.url));
}
