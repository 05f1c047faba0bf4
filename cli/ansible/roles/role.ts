// Converts a role, whole and once, into a folder under `roles/`.
import { realpathSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { statIfAny } from "../../../apis/manifests/files.ts";
import type { Sourced } from "../../../apis/values/source.ts";
import { Contents } from "../contents.ts";
import { yamlFilesUnder } from "../files/finding.ts";
import { shipFolders } from "../files/shipping.ts";
import { convertTaskFile, readTasks } from "../files/task-files.ts";
import { convertVariableFiles, mayHoldVariables } from "../files/variable-files.ts";
import { flagOf } from "../modules/arguments.ts";
import type { Step } from "../modules/converter.ts";
import { objectName } from "../output/output.ts";
import { noteDifference, siteOf, type Place, type Role } from "../place.ts";
import { Report } from "../report.ts";
import { convertHandlers } from "../tasks/handlers.ts";
import { readAnsibleFile } from "../yaml/read.ts";

const MAIN = /^main(?:\.ya?ml|\.json)?$/;

/** Makes the steps that run a list of roles, as `dependencies` is. */
export type ConvertRoleList = (list: Sourced | undefined, place: Place) => Step[];

export function convertRole(folder: string, from: Place, convertList: ConvertRoleList): Role {
  const { project } = from;
  const known = project.roles.get(realpathSync(folder));
  const role = known ?? newRole(folder, from);
  from.contents.parts.add(role.contents);
  if (known) return role;

  project.roles.set(realpathSync(folder), role);
  const inherited = new Map([...from.inherited].filter(([key]) => key === "module_defaults"));
  const place = {
    ...from,
    ...role,
    inherited,
    file: join(folder, "tasks", "main.yml"),
    output: "",
    isHandler: false,
  };
  convertVariables("defaults", place);
  convertVariables("vars", place);
  shipFolders(place);
  convertRoleHandlers(place);

  const meta = readMeta(place);
  role.allowsDuplicates = flagOf(meta?.get("allow_duplicates")?.value) ?? false;
  role.dependencies.push(...convertList(meta?.get("dependencies"), place));
  convertSteps(role, place);
  return role;
}

function newRole(folder: string, { project, home: from }: Place): Role {
  const taken = new Set([...project.roles.values()].map((it) => it.name));
  const wanted = objectName(basename(resolve(folder)));
  let name = wanted;
  for (let number = 2; taken.has(name); number++) name = `${wanted}-${number}`;
  return {
    name,
    home: { folder, prefix: `roles/${name}/`, role: name, outer: from.outer ?? from },
    contents: new Contents(),
    dependencies: [],
    allowsDuplicates: false,
  };
}

function convertSteps({ home, dependencies }: Role, place: Place): void {
  const names = yamlFilesUnder(join(home.folder, "tasks"), place);
  const main = names.find((name) => MAIN.test(name));
  const foundAs = (name: string): { path: string; home: typeof home; name: string } => ({
    path: join(home.folder, "tasks", name),
    home,
    name,
  });
  if (main !== undefined) {
    const found = { ...foundAs(main), name: main === "main.yaml" ? main : "main.yml" };
    convertTaskFile(found, place, { isStatic: true, first: dependencies });
  } else if (dependencies.length > 0) {
    place.project.importing.output.addDocument(`${home.prefix}steps/main.yml`, dependencies);
  }
  for (const name of names) convertTaskFile(foundAs(name), place, { isStatic: false });
}

/** Its main file may be a folder of files. */
function convertVariables(part: "defaults" | "vars", place: Place): void {
  const folder = join(place.home.folder, part);
  const names = yamlFilesUnder(folder, place);
  const mainFile = names.find((name) => MAIN.test(name));
  const mains = mainFile === undefined ? names.filter((it) => it.startsWith("main/")) : [mainFile];
  for (const name of names.filter((it) => !mains.includes(it))) {
    const path = join(folder, name);
    if (!mayHoldVariables({ path }, place)) continue;
    convertVariableFiles([path], `${place.home.prefix}${part}/${name}`, place);
  }
  if (mains.length === 0) return;
  const path = `${place.home.prefix}${part}/${mainFile === "main.yaml" ? mainFile : "main.yml"}`;
  convertVariableFiles(
    mains.map((name) => join(folder, name)),
    path,
    place,
  );
}

/** The other files of `handlers/` are part of the main one, if it imports them. */
function convertRoleHandlers(place: Place): void {
  const folder = join(place.home.folder, "handlers");
  const main = yamlFilesUnder(folder, place).find((name) => MAIN.test(name));
  if (main === undefined) return;
  const own = { ...place, file: join(folder, main) };
  const handlers = convertHandlers(readTasks(own.file, own), own);
  if (handlers.length === 0) return;
  place.project.importing.output.addDocument(`${place.home.prefix}handlers/main.yml`, handlers);
}

function readMeta(place: Place): Sourced | undefined {
  const fileOf = (name: string): string | undefined =>
    [".yml", ".yaml", ""]
      .map((ending) => join(place.home.folder, "meta", name + ending))
      .find((path) => statIfAny(path)?.isFile());
  const [file, specs] = [fileOf("main"), fileOf("argument_specs")];
  const meta = file === undefined ? undefined : readQuietly(file, place);
  const at =
    specs === undefined ? meta?.get("argument_specs")?.keyAt : { file: specs, line: 1, column: 1 };
  if (at) noteDifference(place, at, "the role's arguments are not checked against these specs");
  return meta;
}

/** Most of it is for Galaxy, where nobody cares how a version number is read. */
function readQuietly(file: string, place: Place): Sourced | undefined {
  const site = siteOf(place);
  return readAnsibleFile(file, { ...site, importing: { ...site.importing, report: new Report() } });
}
