import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addCommand, addGroup, endpointOption, type ClusterOptions } from "../options.ts";
import { printList } from "../output/data.ts";
import { formatNetwork } from "../output/network.ts";

export function register(program: Command): void {
  const examples = ["tend network describe", "tend network describe apps -o json"];
  const network = addGroup(program, "network", "See what is on the cluster's Networks", examples);
  addCommand(network, "describe [name]", "Show a Network's subnets, hosts and services", examples)
    .addOption(endpointOption())
    .action(describe);
}

async function describe(name: string | undefined, options: ClusterOptions): Promise<void> {
  const items = await withClient(options, (client) => client.networks(name));
  await printList(options.output, "Network", { items }, () =>
    items.flatMap(formatNetwork).slice(0, -1),
  );
}
