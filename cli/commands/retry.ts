import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, namespaceOption, nodesOption } from "../options.ts";
import type { NamespacedOptions } from "../options.ts";
import { startRun, taskBookOfRun, type StartOptions } from "../runs/start.ts";

interface Options extends NamespacedOptions, StartOptions {
  nodes?: string[];
}

export function register(program: Command): void {
  const description = "Go on with a run where it did not succeed, from the step that failed";
  addCommand(program, "retry <run>", description, [
    "tend retry web-7f3a9c",
    "tend retry web-7f3a9c --nodes n2",
  ])
    .addOption(namespaceOption())
    .addOption(nodesOption())
    .option("--diff", "show what each step changed")
    .option("-v, --verbose", "list unchanged and skipped steps too")
    .option("--no-wait", "return once the retry is stored")
    .addOption(endpointOption())
    .action(retry);
}

async function retry(run: string, options: Options): Promise<void> {
  await withClient(options, async (client) => {
    const taskBook = await taskBookOfRun(client, options.namespace, run);
    const spec = { taskBook, retries: run, nodes: options.nodes };
    const withoutNodes = `nothing of ${run} is left to retry`;
    await startRun(client, { ...options, withoutNodes }, spec, `${taskBook}-retry`);
  });
}
