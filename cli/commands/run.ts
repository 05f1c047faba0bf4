import type { Command } from "commander";
import { generatedName, referenceTo } from "../../apis/object.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { parseVars } from "../assignments.ts";
import { withClient } from "../connect.ts";
import { followRuns, justStarted } from "../follow.ts";
import {
  addCommand,
  endpointOption,
  namespaceOption,
  nodesOption,
  varOption,
  withTagOptions,
} from "../options.ts";
import type { NamespacedOptions, TagOptions } from "../options.ts";
import { RunPrinter, type RunOutputOptions } from "../output/run-printer.ts";

interface Options extends NamespacedOptions, RunOutputOptions, TagOptions {
  nodes?: string[];
  var?: string[];
  wait: boolean;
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
  const vars = parseVars(options.var);
  const name = generatedName(taskBook);
  await withClient(options, async (client) => {
    const created = await client.create({
      kind: "Run",
      metadata: { name, namespace: options.namespace, labels: {}, annotations: {} },
      spec: mapFromPlain({
        taskBook,
        nodes: options.nodes,
        vars: vars.size > 0 ? vars : undefined,
        tags: options.tags,
        skipTags: options.skipTags,
      }),
    });
    const printer = await RunPrinter.open(options);
    if (options.wait) await followRuns(client, [referenceTo(created)], printer);
    else await printer.finish([justStarted(referenceTo(created), taskBook)]);
  });
}
