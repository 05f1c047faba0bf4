import { readdirSync } from "node:fs";
import { basename, join, relative, resolve } from "node:path";
import type { Command } from "commander";
import { isManifestFile, statIfAny } from "../../apis/manifests/files.ts";
import { loadManifests } from "../../apis/manifests/load.ts";
import { manifestFolderOf } from "../../apis/manifests/places.ts";
import { ROLE_FOLDERS, ROLES } from "../../apis/manifests/roles.ts";
import { Problem } from "../../apis/problem.ts";
import { EXIT } from "../exit.ts";
import { examine, readManifests } from "../manifests.ts";
import { addCommand, namespaceOption, type NamespacedOptions } from "../options.ts";
import { counted } from "../output/counted.ts";
import { print } from "../output/data.ts";
import { reportProblems, reportWarnings } from "../output/problems.ts";

export function register(program: Command): void {
  const description = "Find every mistake in manifests and their files, with no cluster";
  addCommand(program, "check <path...>", description, [
    "tend check site/",
    "tend check web.yaml variables.yaml --strict -o json",
  ])
    .addOption(namespaceOption())
    .option("--strict", "exit with 2 for warnings too")
    .action(check);
}

async function check(
  paths: string[],
  options: NamespacedOptions & { strict?: boolean },
): Promise<void> {
  const manifests = await readManifests(
    (await Promise.all(paths.map(whatToCheck))).flat(),
    options.namespace,
  );
  const { problems, warnings, unfetched } = await examine(manifests, { hasCluster: true });
  reportWarnings(warnings);
  if (problems.length > 0) reportProblems(problems);
  if (problems.length > 0 || (options.strict && warnings.length > 0)) {
    process.exitCode = EXIT.badInput;
  }

  const objects = manifests.objects.length;
  const findings = [
    problems.length === 0 ? "no problems" : counted(problems.length, "problem"),
    ...(warnings.length === 0 ? [] : [counted(warnings.length, "warning")]),
    ...(unfetched === 0 ? [] : [`${counted(unfetched, "include")} from a Repository not checked`]),
  ];
  await print(
    options.output,
    { objects, problems, warnings, unfetched: unfetched || undefined },
    () => [`checked ${counted(objects, "object")}: ${findings.join(", ")}`],
  );
}

/** An included file or a template is checked through the manifests that take it, if any do. */
async function whatToCheck(path: string): Promise<string[]> {
  const isCompanion = statIfAny(path)?.isFile() && !isManifestFile(path);
  const found = isCompanion ? [manifestFolderOf(path), folderAboveRole(path)] : [];
  const folders = found.filter((folder) => folder !== undefined);
  if (folders.length === 0) return [path];

  const takers = (await Promise.all(folders.map((folder) => takersIn(folder, path)))).flat();
  if (takers.length > 0) return takers;
  throw new Problem({
    code: "NotFound",
    message: `${path} is not a manifest, and no TaskBook in ${folders.join(" or ")} takes it`,
    remedy: 'A manifest has "apiVersion: v1alpha". Check any other file through one that names it.',
  });
}

async function takersIn(folder: string, path: string): Promise<string[]> {
  const beside = readdirSync(folder).map((name) => join(folder, name));
  const { objects } = await loadManifests(
    beside.filter((it) => statIfAny(it)?.isFile() && isManifestFile(it)),
  );
  const takers = objects.filter(({ files = {} }) => Object.hasOwn(files, relative(folder, path)));
  return takers.flatMap(({ source }) => source?.file ?? []);
}

function folderAboveRole(path: string): string | undefined {
  const role = manifestFolderOf(path, [...ROLE_FOLDERS.keys()]);
  const isRole = role !== undefined && basename(resolve(role, "..")) === ROLES;
  return isRole ? join(role, "..", "..") : undefined;
}
