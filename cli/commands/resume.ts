import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { pausable } from "../naming.ts";
import { addCommand, endpointOption, namespaceOption, type NamespacedOptions } from "../options.ts";
import { print } from "../output/data.ts";

export function register(program: Command): void {
  addCommand(
    program,
    "resume [kind] [name]",
    "End a pause, or reset a Trigger's breaker. Alone, end the pause that follows a restore",
    ["tend resume", "tend resume node n2", "tend resume taskbook web"],
  )
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(resume);
}

async function resume(
  first: string | undefined,
  second: string | undefined,
  options: NamespacedOptions,
): Promise<void> {
  if (first === undefined) return resumeCluster(options);
  const { kind, name } = pausable(first, second);
  const { namespace } = options;
  const wasPaused = await withClient(options, (client) => client.resume({ kind, namespace, name }));
  await print(options.output, { wasPaused }, () => [
    `${kind.toLowerCase()} ${name} ${wasPaused ? "resumed" : "was not paused"}`,
  ]);
}

async function resumeCluster(options: NamespacedOptions): Promise<void> {
  const wasPaused = await withClient(options, (client) => client.operations.resume());
  await print(options.output, { wasPaused }, () => [
    wasPaused
      ? "The cluster has resumed: git, schedules, Triggers and continuous runs go on."
      : 'The cluster was not paused. For one object, name it: "tend resume taskbook web".',
  ]);
}
