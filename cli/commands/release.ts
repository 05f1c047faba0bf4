import type { Command } from "commander";
import type { Slot } from "../../apis/restraints.ts";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { holderOf } from "../output/restraints.ts";

export function register(program: Command): void {
  const description = "Stop counting a failed node against the maxDisrupted of its groups";
  addCommand(program, "release <node>", description, ["tend release n2"])
    .addOption(endpointOption())
    .action(release);
}

async function release(node: string, options: ClusterOptions): Promise<void> {
  const released = await withClient(options, (client) => client.release(node));
  await print(options.output, { node, released }, () => [textOf(node, released)]);
}

function textOf(node: string, released: Slot[]): string {
  if (released.length === 0) return `node ${node} was keeping no slot after a failure`;
  return `node ${node} released from ${released.map(holderOf).join(", ")}`;
}
