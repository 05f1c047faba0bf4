import type { Command } from "commander";
import { DEFAULT_NAMESPACE } from "../../apis/object.ts";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, namespaceOption, type NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { RunPrinter } from "../output/run-printer.ts";
import { formatVerdict } from "../output/run-text.ts";
import { warn } from "../output/terminal.ts";
import { warnOfStuckSlots, watchRuns } from "../runs/follow.ts";

export function register(program: Command): void {
  const description = "End a run, with the commands that it is in and all that they started";
  addCommand(program, "cancel <run>", description, ["tend cancel web-7f3a9c"])
    .addOption(namespaceOption())
    .option("--no-wait", "return before its nodes have stopped")
    .addOption(endpointOption())
    .action(cancel);
}

/** It exits 0 for a run that it has ended, where `tend wait` exits 1. */
async function cancel(name: string, options: NamespacedOptions & { wait: boolean }): Promise<void> {
  const run = { namespace: options.namespace ?? DEFAULT_NAMESPACE, name };
  await withClient(options, async (client) => {
    const isCancelled = await client.cancel(run);
    if (!isCancelled) warn(`${name} had ended already`);
    if (isCancelled && !options.wait) {
      return print(options.output, { isCancelled }, () => [`run ${name} is being cancelled`]);
    }
    const printer = await RunPrinter.open({ ...options, isQuiet: !isCancelled });
    const runs = await watchRuns(client, [run], printer);
    await warnOfStuckSlots(client, runs);
    await print(options.output, { isCancelled, runs }, () =>
      runs.map((it) => formatVerdict(it, false)),
    );
  });
}
