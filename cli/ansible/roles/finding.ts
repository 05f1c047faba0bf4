// Where Ansible looks for a role.
import { readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join } from "node:path";
import { statIfAny } from "../../../apis/manifests/files.ts";
import type { Place } from "../place.ts";

const PARTS = ["tasks", "handlers", "defaults", "vars", "meta"];
const IN_A_COLLECTION = /^(\w+)\.(\w+)\.(\w+)$/;

export function isRoleFolder(folder: string): boolean {
  // A collection has a meta/ too.
  if (statIfAny(join(folder, "galaxy.yml")) && statIfAny(join(folder, "roles"))) return false;
  return PARTS.some((part) => statIfAny(join(folder, part))?.isDirectory());
}

/** Undefined if there is no such role. */
export function findRole(name: string, place: Place): string | undefined {
  const { home, project } = place;
  const playbook = (home.outer ?? home).folder;
  const installed = [join(homedir(), ".ansible"), "/usr/share/ansible", "/etc/ansible"];
  const [, space = "", collection = "", own = name] = IN_A_COLLECTION.exec(name) ?? [];
  const collections = [
    ...project.importing.settings.paths("collections_path"),
    ...[playbook, ...installed].map((folder) => join(folder, "collections")),
  ];
  const candidates = [
    ...(isAbsolute(name) ? [name] : []),
    ...[...ownRoleFolders(place), playbook].map((folder) => join(folder, name)),
    ...collections.map((it) => join(it, "ansible_collections", space, collection, "roles", own)),
    // One role of a collection names another, wherever the collection lies.
    ...(home.role === undefined ? [] : [join(dirname(home.folder), own)]),
    ...installed.map((folder) => join(folder, "roles", name)),
  ];
  return candidates.find(
    (it) => isRoleFolder(it) || statIfAny(join(it, "templates")) !== undefined,
  );
}

/** The names that a template could yield. Only the project's own roles are among them. */
export function roleNames(place: Place): string[] {
  const folders = ownRoleFolders(place).filter((it) => statIfAny(it)?.isDirectory());
  const listed = place.project.isRoleAlone ? [] : folders;
  return listed.flatMap((it) => readdirSync(it).filter((name) => isRoleFolder(join(it, name))));
}

function ownRoleFolders({ home, project }: Place): string[] {
  const siblings = home.role === undefined ? [] : [dirname(home.folder)];
  return [join((home.outer ?? home).folder, "roles"), ...project.rolePaths, ...siblings];
}
