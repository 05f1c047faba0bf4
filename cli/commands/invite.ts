import { InvalidArgumentError, Option, type Command } from "commander";
import { parseDuration } from "../../apis/schema/units.ts";
import { parseLabels } from "../arguments/assignments.ts";
import { withClient } from "../connect.ts";
import { addCommand, endpointOption, labelOption, rolesOption } from "../options.ts";
import type { ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { remark } from "../output/terminal.ts";

const LONGEST_TTL_SECONDS = 30 * 86_400;

interface Options extends ClusterOptions {
  roles: string[];
  label?: string[];
  ttl?: number;
  node?: string;
}

export function register(program: Command): void {
  addCommand(program, "invite", "Print a token with which one node can join", [
    "tend invite --label role=web",
    "tend invite --roles control,work --ttl 10m",
    "tend invite --node web1",
  ])
    .addOption(rolesOption())
    .addOption(labelOption())
    .option("--ttl <duration>", "how long the token lasts (default: 1h)", secondsIn)
    .addOption(
      new Option(
        "--node <name>",
        "let this node back in, as after its certificate has expired",
      ).conflicts(["roles", "label"]),
    )
    .addOption(endpointOption())
    .action(invite);
}

async function invite(options: Options): Promise<void> {
  const { roles, node, ttl: ttlSeconds } = options;
  const request = { roles, labels: parseLabels(options.label), ttlSeconds, node };
  const { token, expiresAt } = await withClient(options, (client) => client.invite(request));
  await print(options.output, { token, ...(node ? { node } : { roles }), expiresAt }, () => [
    token,
  ]);
  if (process.stderr.isTTY) remark(`On the new node, before ${expiresAt}: tend join TOKEN`);
}

function secondsIn(text: string): number {
  const seconds = Math.ceil((parseDuration(text) ?? 0) / 1000);
  if (seconds >= 1 && seconds <= LONGEST_TTL_SECONDS) return seconds;
  throw new InvalidArgumentError("Give a duration from 1s to 30d, such as 10m.");
}
