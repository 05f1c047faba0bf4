import type { Command } from "commander";
import { isManifestFile, statIfAny } from "../../apis/manifests/files.ts";
import { manifestFolderOf } from "../../apis/manifests/places.ts";
import { EXIT } from "../exit.ts";
import { examine, readManifests } from "../manifests.ts";
import { addCommand, namespaceOption, type NamespacedOptions } from "../options.ts";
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
  const manifests = await readManifests(paths.map(whatToCheck), options.namespace);
  const { problems, warnings } = await examine(manifests, { hasCluster: true });
  reportWarnings(warnings);
  if (problems.length > 0) reportProblems(problems);
  if (problems.length > 0 || (options.strict && warnings.length > 0)) {
    process.exitCode = EXIT.badInput;
  }

  const objects = manifests.objects.length;
  const findings = [
    problems.length === 0 ? "no problems" : counted(problems.length, "problem"),
    ...(warnings.length === 0 ? [] : [counted(warnings.length, "warning")]),
  ];
  await print(options.output, { objects, problems, warnings }, () => [
    `checked ${counted(objects, "object")}: ${findings.join(", ")}`,
  ]);
}

/** An included file or a template is checked through the manifests that may name it. */
function whatToCheck(path: string): string {
  const isCompanion = statIfAny(path)?.isFile() && !isManifestFile(path);
  return (isCompanion ? manifestFolderOf(path) : undefined) ?? path;
}

function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}
