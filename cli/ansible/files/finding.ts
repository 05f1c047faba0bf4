// Finds the files that tasks name where Ansible looks for them, and gives each a place in the output.
import { realpathSync } from "node:fs";
import { isAbsolute, join, posix, relative, resolve } from "node:path";
import { filesMatching, filesUnder, statIfAny } from "../../../apis/manifests/files.ts";
import { Wildcard } from "../../../apis/manifests/wildcards.ts";
import type { Value } from "../../../apis/values/value.ts";
import type { Knowledge } from "../knowledge.ts";
import { noteDifference, type Home, type Place, type Project } from "../place.ts";
import { Gap } from "../report.ts";
import { isTemplate } from "../templates/index.ts";

export type Folder = "templates" | "files" | "tasks" | "vars";

export interface Found {
  /** On this machine. */
  path: string;
  /** Whose folder in the output it goes into, and its name there. */
  home: Home;
  name: string;
}

export const LINKED_OUT = "this is a link out of the project, so it was not copied";

const YAML_NAME = /(?:^|\/)(?:[^./]+|[^./][^/]*\.(?:ya?ml|json))$/;
const HOME_VARIABLE = /^\{\{\s*(role_path|playbook_dir)\s*\}\}\/+/;
const COMPANION = /^(?:templates|files|tasks|vars)\//;
const LAST_NAME = /^\{\{\s*(?:[\w.]+\.|[\w.]+\[['"])?(\w+)(?:['"]\])?\s*(?:\|.*)?\}\}$/;

export function outputFolder({ prefix }: Home, folder: Folder): string {
  return prefix + (folder === "tasks" ? "steps" : folder);
}

/** A path or a template as the output has it, from the folder for files of its sort. */
export function nameInOutput(written: string, folder: Folder): string {
  const path = written.replace(HOME_VARIABLE, "").replace(/^(?:\.\.?\/+)+/, "");
  return (path.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : path).replace(/\/+$/, "");
}

export function isLiteralPath(written: string): boolean {
  return !isTemplate(written.replace(HOME_VARIABLE, ""));
}

/** Undefined if there is no such file or folder. */
export function find(written: string, folder: Folder, place: Place): Found | undefined {
  const rest = written.replace(HOME_VARIABLE, "");
  for (const [home, base] of searchPath(written, folder, place)) {
    const path = isAbsolute(rest) ? rest : join(base, rest);
    if (!statIfAny(path)) continue;
    requireWithin(path, home, place.project);
    const inFolder = relative(join(home.folder, folder), path);
    if (!inFolder.startsWith("..")) return { path, home, name: inFolder };
    const name = relative(home.folder, path).replace(/^(?:\.\.\/)+/, "");
    return { path, home, name: name.replace(COMPANION, "") };
  }
  return undefined;
}

export function requireFile(written: string, folder: Folder, place: Place): Found {
  const found = find(written, folder, place);
  if (!found) throw new Gap(`there is no file "${written}"`);
  return found;
}

/** All that a templated path could name, each under the name that the template would yield. */
export function findAll(template: string, folder: Folder, place: Place): Found[] {
  const rest = template.replace(HOME_VARIABLE, "");
  const known = textsYieldedBy(rest, place.project.importing.knowledge);
  const patterns = [rest, ...known].filter((it) => !new Wildcard(it).isVague && !isAbsolute(it));
  const found = searchPath(template, folder, place).flatMap(([home, base]) =>
    patterns.flatMap((pattern) => {
      const [, up = "", below = ""] = /^((?:\.\.?\/)*)(.*)$/s.exec(pattern) ?? [];
      return filesMatching(join(base, up), below)
        .map((name) => ({ path: join(base, up, name), home, name: nameInOutput(name, folder) }))
        .filter(({ path }) => isWithin(path, home, place.project));
    }),
  );
  return [...new Map(found.toReversed().map((it) => [it.home.prefix + it.name, it])).values()];
}

/** Whether a templated path is seen to name a folder, with no slash at its end to say so. */
export function mayNameFolder(template: string, folder: Folder, place: Place): boolean {
  const names = textsYieldedBy(template, place.project.importing.knowledge);
  const isFolder = (name: string): boolean =>
    statIfAny(join(place.home.folder, folder, name))?.isDirectory() ?? false;
  return names.some((name) => /\w$/.test(name) && isFolder(name));
}

/** Ansible reads files with YAML's endings, and with none. */
export function yamlFilesUnder(folder: string, place: Place): string[] {
  if (!statIfAny(folder)?.isDirectory()) return [];
  const names = filesUnder(folder, ".").filter((name) => YAML_NAME.test(name));
  return names.sort().filter((name) => {
    const file = join(folder, name);
    if (isWithin(file, place.home, place.project)) return true;
    noteDifference(place, { file, line: 1, column: 1 }, LINKED_OUT);
    return false;
  });
}

/** The path for a file in the output. It is numbered if another file has that one. */
export function claimPath({ path, home, name }: Found, folder: Folder, project: Project): string {
  const wanted = posix.join(outputFolder(home, folder), name);
  for (let number = 1; ; number++) {
    const numbered = number === 1 ? wanted : wanted.replace(/(?=(?:\.[^./]*)?$)/, `-${number}`);
    const source = project.sources.get(numbered) ?? resolve(path);
    if (source !== resolve(path)) continue;
    project.sources.set(numbered, source);
    return numbered;
  }
}

/** A link or a `..` in someone's role must not put this machine's files into the output. */
export function isWithin(path: string, home: Home, { root }: Project): boolean {
  const real = realpathSync(path);
  return [root, home.folder].some(
    (folder) => !relative(realpathSync(folder), real).startsWith(".."),
  );
}

function requireWithin(path: string, home: Home, project: Project): void {
  if (isWithin(path, home, project)) return;
  throw new Gap(`${path} is outside the project, so it was not copied`);
}

function searchPath(written: string, folder: Folder, { home, file }: Place): [Home, string][] {
  const playbook = home.outer ?? home;
  const variable = HOME_VARIABLE.exec(written)?.[1];
  if (variable !== undefined) {
    const owner = variable === "role_path" ? home : playbook;
    return [[owner, owner.folder]];
  }
  const beside = posix.dirname(file);
  const own = [join(home.folder, folder), home.folder, join(beside, folder), beside];
  const bases = folder === "tasks" ? [beside, ...own] : own;
  const outer = [join(playbook.folder, folder), playbook.folder];
  return [
    ...bases.map((base): [Home, string] => [home, base]),
    ...outer.map((base): [Home, string] => [playbook, base]),
  ];
}

/** What `{{ name }}`, `{{ item }}` or `{{ item.name }}` is seen to be anywhere in the project. */
function textsYieldedBy(template: string, knowledge: Knowledge): string[] {
  const name = LAST_NAME.exec(template)?.[1];
  if (name === undefined) return [];
  const values: Value[] = [
    ...knowledge.valuesOf(name),
    ...knowledge.entriesNamed(name),
    ...knowledge.loopsOf(name).flat(),
    ...knowledge.entriesNamed("files").flat(),
  ];
  return values.filter((it) => typeof it === "string").map((it) => it.replace(HOME_VARIABLE, ""));
}
