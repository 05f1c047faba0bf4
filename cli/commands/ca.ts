import type { Command } from "commander";
import type { AuthorityStanding } from "../../client/operations.ts";
import { withClient } from "../connect.ts";
import { addCommand, addGroup, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { pollUntil } from "../polling.ts";
import { keepSystemTrue } from "../system/record.ts";

const RENEWAL_PATIENCE_MS = 20_000;

export function register(program: Command): void {
  const ca = addGroup(program, "ca", "Replace the cluster's certificate authorities", [
    "tend ca rotate",
    "tend ca retire",
  ]);
  addCommand(ca, "status", "Show when the CA expires, and who has yet to leave an old one", [
    "tend ca status",
  ])
    .addOption(endpointOption())
    .action(show);
  addCommand(ca, "rotate", "Have new CAs sign from now on. The old ones are still trusted", [
    "tend ca rotate",
  ])
    .addOption(endpointOption())
    .action(rotate);
  addCommand(ca, "retire", "End the trust in the old CAs", ["tend ca retire"])
    .option("--force", "even if that shuts out nodes or users that have yet to renew")
    .addOption(endpointOption())
    .action(retire);
}

async function rotate(options: ClusterOptions): Promise<void> {
  await withClient(options, async (client) => {
    await client.operations.rotateAuthority();
    const { nodes } = await client.status();
    const isAlive = (name: string): boolean =>
      nodes.some((it) => it.name === name && it.health === "alive");
    const haveRenewed = async (): Promise<boolean> =>
      !(await client.operations.authority()).nodesBehind.some(isAlive);
    await pollUntil(haveRenewed, RENEWAL_PATIENCE_MS);
  });
  await renewOwn(options);
  await show(options);
}

async function retire(options: ClusterOptions & { force?: boolean }): Promise<void> {
  await renewOwn(options);
  await withClient(options, async (client) => {
    await client.operations.retireAuthority(options);
    await keepSystemTrue(client);
  });
  await show(options);
}

/** Any call does that, if it is due. */
async function renewOwn(options: ClusterOptions): Promise<void> {
  await withClient(options, (client) => client.users.whoAmI());
}

async function show(options: ClusterOptions): Promise<void> {
  const standing = await withClient(options, (client) => client.operations.authority());
  await print(options.output, standing, () => linesOf(standing));
}

function linesOf({ isRotating, expiresAt, nodesBehind, usersBehind }: AuthorityStanding): string[] {
  if (!isRotating) return [`One CA is trusted, and it expires at ${expiresAt}.`];
  const waiting = [
    ...(nodesBehind.length > 0
      ? [`Nodes that renew when they are back: ${nodesBehind.join(", ")}`]
      : []),
    ...(usersBehind.length > 0
      ? [`Users that renew with their next command: ${usersBehind.join(", ")}`]
      : []),
  ];
  return [
    "A new CA signs, and the old one is still trusted.",
    ...waiting,
    `${waiting.length > 0 ? "After that, finish" : "All have renewed. Finish"} with "tend ca retire".`,
  ];
}
