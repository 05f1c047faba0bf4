// What `apply` and `plan` have in common.
import type { Command } from "commander";
import { Problem } from "../apis/problem.ts";
import type { Submission } from "../client/client.ts";
import { parseVars } from "./assignments.ts";
import { readManifests } from "./manifests.ts";
import { endpointOption, filesOption, namespaceOption, stateFolder, varOption } from "./options.ts";
import type { NamespacedOptions } from "./options.ts";
import type { RunOutputOptions } from "./output/run-printer.ts";

export interface SubmissionOptions extends NamespacedOptions, RunOutputOptions {
  filename: string[];
  var?: string[];
  local?: boolean;
  stateDir?: string;
}

export function withSubmissionOptions(command: Command): Command {
  return command
    .addOption(filesOption().makeOptionMandatory())
    .addOption(namespaceOption())
    .addOption(varOption("overrides a variable of these TaskBooks until their next apply"))
    .option("--local", "work on this host alone, with no daemon")
    .option(
      "--state-dir <dir>",
      `where --local keeps its journal (default: ${stateFolder("local")})`,
    )
    .option("-v, --verbose", "list unchanged and skipped steps too")
    .addOption(endpointOption().conflicts("local"));
}

export async function readSubmission(options: SubmissionOptions): Promise<Required<Submission>> {
  const { filename, namespace, local: isLocal = false, stateDir } = options;
  if (stateDir !== undefined && !isLocal) {
    const message = "--state-dir is for --local";
    throw new Problem({ code: "Usage", message, remedy: "Add --local, or leave it out." });
  }
  const vars = parseVars(options.var);
  const { objects, contents } = await readManifests(filename, namespace, { isLocal });
  return { objects, contents, vars };
}
