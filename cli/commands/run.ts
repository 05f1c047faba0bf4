import type { Command } from "commander";
import { parseVars } from "../assignments.ts";
import { withClient } from "../connect.ts";
import {
  addCommand,
  endpointOption,
  namespaceOption,
  nodesOption,
  varOption,
  withTagOptions,
} from "../options.ts";
import type { NamespacedOptions, TagOptions } from "../options.ts";
import { startRun, type StartOptions } from "../start-run.ts";

interface Options extends NamespacedOptions, StartOptions, TagOptions {
  nodes?: string[];
  var?: string[];
}

export function register(program: Command): void {
  const command = addCommand(program, "run <taskbook>", "Run a stored TaskBook now", [
    "tend run web",
    "tend run restart-web --nodes n1,n2 --var reason=upgrade",
    "tend run web --tags config",
  ]);
  withTagOptions(command)
    .addOption(namespaceOption())
    .addOption(nodesOption("only these of its targets"))
    .addOption(varOption("overrides a variable for this run alone"))
    .option("--diff", "show what each step changed")
    .option("-v, --verbose", "list unchanged and skipped steps too")
    .option("--no-wait", "return once the run is stored")
    .addOption(endpointOption())
    .action(run);
}

async function run(taskBook: string, options: Options): Promise<void> {
  const { nodes, tags, skipTags } = options;
  const vars = parseVars(options.var);
  const spec = { taskBook, nodes, vars: vars.size > 0 ? vars : undefined, tags, skipTags };
  await withClient(options, (client) => startRun(client, options, spec));
}
