// Files of variables: a role's, `vars_files` and `include_vars`.
import { statSync } from "node:fs";
import { join, posix } from "node:path";
import { Wildcard } from "../../../apis/manifests/wildcards.ts";
import { Problem } from "../../../apis/problem.ts";
import { Sourced } from "../../../apis/values/source.ts";
import { isMap, textOf, type Value, type ValueMap } from "../../../apis/values/value.ts";
import { siteOf, type Place } from "../place.ts";
import { remarkAt, setRemark, END } from "../remarks.ts";
import { translate, translateVariables } from "../templates/index.ts";
import { readAnsibleFile } from "../yaml/read.ts";
import { claimPath, findAll, isLiteralPath, nameInOutput } from "./finding.ts";
import { outputFolder, requireFile, yamlFilesUnder, type Found } from "./finding.ts";
import { shipLookedUp } from "./shipping.ts";

/** Puts the variables of these files into one of the output. Returns their names. */
export function convertVariableFiles(files: string[], path: string, place: Place): string[] {
  const variables: ValueMap = new Map();
  const names: string[] = [];
  for (const file of files) {
    const written = readVariables(file, place);
    const own = written && translateVariables(written, siteOf(place, written.at));
    if (!own) continue;
    place.contents.mention(written.value);
    shipLookedUp(written.value, place);
    names.push(...written.entries().map(([name]) => name));
    for (const [name, value] of own) variables.set(name, value);
    for (const slot of [...own.keys(), END]) setRemark(variables, slot, remarkAt(own, slot));
  }
  const { output } = place.project.importing;
  if (!output.files.has(path)) output.addDocument(path, variables);
  return names;
}

/** For a path that names a file or a folder, perhaps by a template. */
export function shipVariables(given: Sourced, place: Place): { path: Value; names: string[] } {
  const written = textOf(given.value) ?? "";
  const convert = (found: Found): { path: string; names: string[] } => {
    const path = claimPath(found, "vars", place.project);
    return { path, names: convertVariableFiles([found.path], path, place) };
  };
  const under = (folder: Found): Found[] =>
    yamlFilesUnder(folder.path, place).map((it) => ({
      ...folder,
      path: join(folder.path, it),
      name: posix.join(folder.name, it),
    }));

  if (isLiteralPath(written)) {
    const found = requireFile(written, "vars", place);
    if (statSync(found.path).isDirectory()) {
      const names = under(found).flatMap((it) => convert(it).names);
      return { path: found.name || outputFolder(found.home, "vars"), names };
    }
    const { path, names } = convert(found);
    return { path: posix.relative(outputFolder(found.home, "vars"), path), names };
  }

  const { home } = place;
  const all = { path: join(home.folder, "vars"), home, name: "" };
  const meant = [
    ...findAll(written, "vars", place),
    ...(new Wildcard(written).isVague ? under(all) : []),
  ];
  const names = meant
    .filter((it) => mayHoldVariables(it, place))
    .flatMap((it) => convert(it).names);
  const name = new Sourced(nameInOutput(written, "vars"), given.source);
  return { path: translate(name, siteOf(place, given.at)), names };
}

/** `{{ name }}.yml` fits playbooks and inventories too. */
export function mayHoldVariables({ path }: Pick<Found, "path">, place: Place): boolean {
  try {
    readVariables(path, place);
    return true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    if (error.code !== "InvalidValue") {
      const message = `this file was left out: ${error.message}`;
      place.project.importing.report.note("gap", error.at, message);
    }
    return false;
  }
}

function readVariables(file: string, place: Place): Sourced | undefined {
  const written = readAnsibleFile(file, siteOf(place));
  if (!written || isMap(written.value)) return written;
  throw new Problem({
    code: "InvalidValue",
    at: written.at,
    message: "a file of variables must hold a map",
    remedy: 'Write each variable as "name: value".',
  });
}
