import type { Command } from "commander";
import { addCommand, namespaceOption, nodesOption, withLocalOptions } from "../options.ts";
import type { LocalOptions, NamespacedOptions } from "../options.ts";
import type { StartOptions } from "../runs/start.ts";

interface Options extends NamespacedOptions, StartOptions, LocalOptions {
  nodes?: string[];
}

export function register(program: Command): void {
  const description = "Take back what a run changed, and hold that revision of its TaskBook off";
  const command = addCommand(program, "revert <run>", description, [
    "tend revert web-7f3a9c",
    "tend revert web-7f3a9c --nodes n1 --diff",
    "tend revert --local web-7f3a9c",
  ]);
  withLocalOptions(command)
    .addOption(namespaceOption())
    .addOption(nodesOption().conflicts("local"))
    .option("--diff", "show what each step changed")
    .option("--no-wait", "return once the revert is stored")
    .action(revert);
}

async function revert(run: string, given: Options): Promise<void> {
  // What cannot be undone is listed as skipped.
  const options = { ...given, verbose: true };
  if (options.local) {
    const { revertLocally } = await import("../local/errands.ts");
    return revertLocally(run, options);
  }

  const { withClient } = await import("../connect.ts");
  const { startRun, taskBookOfRun } = await import("../runs/start.ts");
  await withClient(options, async (client) => {
    const taskBook = await taskBookOfRun(client, options.namespace, run);
    const spec = { taskBook, reverts: run, nodes: options.nodes };
    await startRun(client, options, spec, `${taskBook}-revert`);
  });
}
