import type { Command } from "commander";
import { withClient } from "../connect.ts";
import {
  addCommand,
  addGroup,
  durationValue,
  endpointOption,
  type ClusterOptions,
} from "../options.ts";
import { print } from "../output/data.ts";
import { remark } from "../output/terminal.ts";

interface Options extends ClusterOptions {
  user?: string;
  ttl?: number;
  note?: string;
}

export function register(program: Command): void {
  const token = addGroup(program, "token", "Make bearer tokens", [
    "tend token create --user ci --ttl 90d",
  ]);
  addCommand(token, "create", "Print a bearer token, which has the roles of its User", [
    "TEND_TOKEN=$(tend token create --ttl 1h) tend get nodes",
    'tend token create --user ci --ttl 90d --note "deploy pipeline"',
  ])
    .option("--user <name>", "whose it is (default: yours)")
    .option("--ttl <duration>", "how long it lasts (default: 1d)", durationValue)
    .option("--note <text>", "what it is for")
    .addOption(endpointOption())
    .action(create);
}

async function create(options: Options): Promise<void> {
  const { user, ttl: ttlMs, note } = options;
  const made = await withClient(options, (client) =>
    client.users.createToken({ user, ttlMs, note }),
  );
  await print(options.output, made, () => [made.token]);
  if (!process.stderr.isTTY) return;
  remark(
    `It is not shown again, and lasts until ${made.expiresAt} or "tend user revoke ${made.user} ${made.id}".`,
  );
}
