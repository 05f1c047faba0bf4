import type { Command } from "commander";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, namespaceOption } from "../options.ts";
import { followDeploy, type FollowOptions } from "../services/follow-deploy.ts";

export function register(program: Command): void {
  const description = "End a Service's deploy, or else go back to the traffic before the last one";
  addCommand(program, "rollback <service>", description, ["tend rollback hello"])
    .option("--no-wait", "return once it has the lock, and leave the rest to the cluster")
    .addOption(namespaceOption())
    .addOption(endpointOption())
    .action(rollback);
}

async function rollback(subject: string, options: FollowOptions): Promise<void> {
  const name = subject.replace(/^service\//i, "");
  const { namespace, wait } = options;
  await withClient(options, async (client) => {
    const started = await client.services.rollBack({ namespace, name }, { attended: wait });
    await followDeploy(client, name, started, options);
  });
}
