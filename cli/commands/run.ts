import type { Command } from "commander";
import { Problem } from "../../apis/problem.ts";
import { parseVars } from "../arguments/assignments.ts";
import { kindAndName } from "../arguments/naming.ts";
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
import { showRun, startRun, taskBookOfRun, type StartOptions } from "../runs/start.ts";

interface Options extends NamespacedOptions, StartOptions, TagOptions {
  nodes?: string[];
  var?: string[];
}

export function register(program: Command): void {
  const command = addCommand(
    program,
    "run <taskbook>",
    "Run a stored TaskBook, or a CronJob, now",
    [
      "tend run web",
      "tend run restart-web --nodes n1,n2 --var reason=upgrade",
      "tend run web --tags config",
      "tend run cronjob/backup",
    ],
  );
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

async function run(given: string, options: Options): Promise<void> {
  if (!given.includes("/")) return runTaskBook(given, options);
  const [kind, name] = kindAndName(given, undefined);
  // Setting up the kinds' schemas would be a quarter of the command.
  const { kindNamed } = await import("../../apis/kinds/index.ts");
  const { name: properKind } = kindNamed(kind);
  if (properKind === "CronJob") return runCronJob(name ?? "", options);
  if (properKind === "TaskBook") return runTaskBook(name ?? "", options);
  const remedy = 'Name a TaskBook or "cronjob/NAME". A Trigger is set off by "tend emit".';
  throw new Problem({ code: "Usage", message: `a ${properKind} cannot be run`, remedy });
}

async function runCronJob(name: string, options: Options): Promise<void> {
  const { namespace, nodes, tags, skipTags } = options;
  if (nodes ?? tags ?? skipTags ?? options.var) {
    const message = "a CronJob runs as it is written, with no nodes, tags or variables given";
    throw new Problem({ code: "Usage", message, remedy: "Leave those out, or run its TaskBook." });
  }
  await withClient(options, async (client) => {
    const run = await client.runCronJob({ namespace, name });
    await showRun(client, options, run, await taskBookOfRun(client, namespace, run.name));
  });
}

async function runTaskBook(taskBook: string, options: Options): Promise<void> {
  const { nodes, tags, skipTags } = options;
  const vars = parseVars(options.var);
  const spec = { taskBook, nodes, vars: vars.size > 0 ? vars : undefined, tags, skipTags };
  await withClient(options, (client) => startRun(client, options, spec));
}
