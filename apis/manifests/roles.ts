// How a role is laid out: `roles/NAME/`, beside a manifest or at the root of a Repository's files.
import { rootOf, withinRoot } from "./repository-includes.ts";

export const ROLES = "roles";

/** Each is a folder of the role, with a `main` file that is read unless the step names another. */
export const ROLE_PARTS = ["steps", "handlers", "defaults", "vars"] as const;

export type RolePart = (typeof ROLE_PARTS)[number];

/** Each with the companion folder whose sort of files it holds. */
export const ROLE_FOLDERS = new Map([
  ["steps", "steps"],
  ["handlers", "steps"],
  ["defaults", "vars"],
  ["vars", "vars"],
  ["templates", "templates"],
  ["files", "files"],
]);

/** The name of a role's file may lack one of these. */
export const ENDINGS = [".yml", ".yaml", ".json", ""];

/** The folder of the role that a file is in, with its last slash. Empty if it is in none. */
export function roleOf(place: string): string {
  const role = /^roles\/[^/]+\//.exec(withinRoot(place))?.[0];
  return role === undefined ? "" : rootOf(place) + role;
}

/** The folder above a file's companion folders: its role's, its Repository's or the manifest's. */
export function homeOf(place: string): string {
  return roleOf(place) || rootOf(place);
}

export function withinHome(place: string): string {
  return place.slice(homeOf(place).length);
}

export function nameOfRole(folder: string): string {
  return withinRoot(folder).slice(ROLES.length + 1, -1);
}
