import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatIdentity } from "../output/identity.ts";

export function register(program: Command): void {
  addCommand(program, "whoami", "Show who the cluster takes you for, and your roles", [
    "tend whoami",
  ])
    .addOption(endpointOption())
    .action(async (options: ClusterOptions) => {
      const identity = await withClient(options, (client) => client.users.whoAmI());
      await print(options.output, identity, () => formatIdentity(identity));
    });
}
