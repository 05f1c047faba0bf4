import type { Command } from "commander";
import { pausable } from "../arguments/naming.ts";
import { withClient } from "../connect.ts";
import { addCommand, durationValue, endpointOption, namespaceOption } from "../options.ts";
import type { NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatPause, subjectOf } from "../output/restraints.ts";

interface Options extends NamespacedOptions {
  reason?: string;
  for?: number;
}

export function register(program: Command): void {
  const description = "Keep a TaskBook, a CronJob, a Trigger or a whole node still for a while";
  addCommand(program, "pause <kind> [name]", description, [
    'tend pause node n2 --reason "replacing a disk" --for 2h',
    'tend pause taskbook web --reason "incident 41"',
  ])
    .option("--reason <text>", "why, for whoever finds it paused")
    .option("--for <duration>", "when it resumes by itself (default: 1d)", durationValue)
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(pause);
}

async function pause(first: string, second: string | undefined, options: Options): Promise<void> {
  const reference = { ...pausable(first, second), namespace: options.namespace };
  const paused = await withClient(options, (client) =>
    client.pause(reference, { reason: options.reason, forMs: options.for }),
  );
  await print(options.output, paused, () => [`${subjectOf(paused)} paused ${formatPause(paused)}`]);
}
