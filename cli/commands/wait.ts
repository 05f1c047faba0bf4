import type { Command } from "commander";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, namespaceOption, type NamespacedOptions } from "../options.ts";
import { RunPrinter, type RunOutputOptions } from "../output/run-printer.ts";
import { followRuns } from "../runs/follow.ts";

export function register(program: Command): void {
  addCommand(program, "wait <run...>", "Follow runs to their end, or show how they ended", [
    "tend wait web-7f3a9c",
    "tend wait web-7f3a9c --diff",
  ])
    .addOption(namespaceOption())
    .option("--diff", "show what each step changed")
    .option("-v, --verbose", "list unchanged and skipped steps too")
    .addOption(endpointOption())
    .action(wait);
}

async function wait(names: string[], options: NamespacedOptions & RunOutputOptions): Promise<void> {
  const { namespace = DEFAULT_NAMESPACE } = options;
  const runs = names.map((name) => ({ namespace, name }));
  await withClient(options, async (client) =>
    followRuns(client, runs, await RunPrinter.open(options)),
  );
}
