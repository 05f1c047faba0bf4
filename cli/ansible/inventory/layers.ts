// `group_vars` and `host_vars`, and the order in which all of an inventory's variables count.
import { readdirSync, realpathSync, statSync, type Stats } from "node:fs";
import { extname, join, relative } from "node:path";
import { Problem } from "../../../apis/problem.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { describeType, isMap } from "../../../apis/values/value.ts";
import type { Site } from "../importing.ts";
import { readAnsibleFile } from "../yaml/read.ts";
import { ALL, type Layer, type Roster } from "./roster.ts";

/** Of several for one name, only the first that exists is read. */
const ENDINGS = ["", ".yml", ".yaml", ".json"];
const ENDING = /\.(?:ya?ml|json)$/;
const DEEPEST_FOLDER = 20;

type VarsFolder = "group_vars" | "host_vars";

/** Weakest first. `folders` are those of the inventories, and then the playbook's. */
export function layersOf(roster: Roster, hosts: string[], folders: string[], site: Site): Layer[] {
  const groups = roster.groupsByStrength();
  const strength = new Map(groups.map((name, index) => [name, index]));
  const rankOf = ({ owner }: Layer): number => ("group" in owner && strength.get(owner.group)) || 0;
  const from = (kind: VarsFolder, names: string[]): Layer[] =>
    distinct(folders.map((folder) => join(folder, kind))).flatMap((folder) =>
      names.flatMap((name) => layersIn(folder, name, kind, site)),
    );
  return [
    ...roster.layers.filter(({ owner }) => "group" in owner).sort((a, b) => rankOf(a) - rankOf(b)),
    ...from("group_vars", [ALL]),
    ...from(
      "group_vars",
      groups.filter((name) => name !== ALL),
    ),
    ...roster.layers.filter(({ owner }) => "hosts" in owner),
    ...from("host_vars", hosts),
  ];
}

/** The groups or hosts that a folder has variables for, each with where. */
export function ownersIn(folder: string, kind: VarsFolder): [name: string, path: string][] {
  const path = join(folder, kind);
  return visibleIn(path).map((name) => [name.replace(ENDING, ""), join(path, name)]);
}

/** One that comes twice counts at its later place. */
function distinct(folders: string[]): string[] {
  const present = folders.filter((folder) => statOf(folder)?.isDirectory());
  const real = present.map((folder) => realpathSync(folder));
  return present.filter((_, index) => real.lastIndexOf(real[index] ?? "") === index);
}

function layersIn(folder: string, name: string, kind: VarsFolder, site: Site): Layer[] {
  if (name.includes("/")) return [];
  const [path, ...hidden] = ENDINGS.map((ending) => join(folder, name + ending)).filter(statOf);
  for (const file of hidden) {
    const message = `Ansible reads ${path} and not this, so it is left out`;
    site.importing.report.note("difference", { file, line: 1, column: 1 }, message);
  }
  const owner = kind === "group_vars" ? { group: name } : { hosts: [name] };
  return (path === undefined ? [] : filesAt(path, 0)).flatMap((file) => {
    const variables = variablesIn(file, site);
    const label = file === path ? name : relative(folder, file).replace(ENDING, "");
    return variables ? [{ owner, label, variables }] : [];
  });
}

function filesAt(path: string, depth: number): string[] {
  if (!statOf(path)?.isDirectory()) return [path];
  if (depth > DEEPEST_FOLDER) return [];
  return visibleIn(path).flatMap((name) => {
    const [inner, ending] = [join(path, name), extname(name)];
    const isRead = statOf(inner)?.isFile() ? ENDINGS.includes(ending) : ending === "";
    return isRead && statOf(inner) ? filesAt(inner, depth + 1) : [];
  });
}

function visibleIn(folder: string): string[] {
  const names = statOf(folder)?.isDirectory() ? readdirSync(folder) : [];
  return names.filter((name) => !/^\.|~$/.test(name)).sort();
}

function variablesIn(file: string, site: Site): Sourced | undefined {
  const document = readAnsibleFile(file, site);
  if (!document || isMap(document.value)) return document;
  throw new Problem({
    code: "InvalidValue",
    at: document.at,
    message: `a file of variables: expected a map, found ${describeType(document.value)}`,
    remedy: 'Write each as "NAME: VALUE".',
  });
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}
