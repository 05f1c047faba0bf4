import type { Command } from "commander";
import type { StatusResponse } from "../../apis/generated/tend/v1alpha/cluster_pb.ts";
import type { BusStatus } from "../../apis/kinds/bus.ts";
import { MiB } from "../../apis/limits.ts";
import { statusFromMessage } from "../../apis/rpc/status.ts";
import { withClient } from "../connect.ts";
import { EXIT } from "../exit.ts";
import { addCommand, endpointOption, type ClusterOptions } from "../options.ts";
import { print } from "../output/data.ts";
import { formatRestraints } from "../output/restraints.ts";
import { paintStatus } from "../output/status-words.ts";
import { formatTable } from "../output/table.ts";
import { colors } from "../output/terminal.ts";

export function register(program: Command): void {
  const description =
    "Show the store, the leader, each node, pauses and slots as one peer sees them now";
  addCommand(program, "status", description, [
    "tend status",
    "tend status --endpoint 192.0.2.2:7420",
  ])
    .addOption(endpointOption())
    .action(status);
}

async function status(options: ClusterOptions): Promise<void> {
  const [response, restraints] = await withClient(options, (client) =>
    Promise.all([client.status(), client.restraints()]),
  );
  const data = { ...statusFromMessage(response), ...restraints };
  await print(options.output, data, () => textOf(response, formatRestraints(restraints)));
  if (!response.store?.hasQuorum) process.exitCode = EXIT.failed;
}

function textOf(
  { answeredBy, version, leader, store, nodes, bus }: StatusResponse,
  restraints: string[],
): string[] {
  const { backend = "", hasQuorum = false, sizeBytes = 0, members = [] } = store ?? {};
  const voters = members.filter(({ isLearner }) => !isLearner);
  const answering = `${voters.filter(({ isReachable }) => isReachable).length} of ${voters.length}`;
  const quorum = hasQuorum ? colors.green("has quorum") : colors.red("has lost quorum");
  const size = `${(sizeBytes / MiB).toFixed(1)} MiB`;

  const rows = nodes.map(({ name, roles, address, health, parts }) => {
    const member = members.find((candidate) => candidate.name === name);
    const vote = member?.isLearner ? "learner" : "voter";
    const unwell = Object.keys(parts).filter((part) => health === "alive" && !parts[part]);
    return [
      name,
      paintStatus(health || "joining") +
        (unwell.length > 0 ? `, ${unwell.join(" and ")} unwell` : ""),
      roles.join(",") || "-",
      member ? `${vote}${member.isReachable ? "" : ", not answering"}` : "-",
      address,
    ];
  });
  return [
    `Store:   ${backend}, ${quorum}; ${answering} voters answer; ${size}`,
    `Leader:  ${leader || colors.red("none")}`,
    ...(bus ? [`Bus:     ${describeBus(bus)}`] : []),
    `Asked:   ${answeredBy}, tend ${version}`,
    ...restraints,
    "",
    ...formatTable(["NAME", "HEALTH", "ROLES", "STORE", "ADDRESS"], rows),
  ];
}

function describeBus(bus: BusStatus): string {
  const { isConnected, broker = "", reason = "" } = bus;
  const counts = [
    ["commands under way", bus.openCommands],
    ["notices waiting", bus.waitingNotices],
    ["Events dropped", bus.droppedEvents],
  ] as const;
  return [
    isConnected ? `${colors.green("connected")} to ${broker}` : `${colors.red("down")}: ${reason}`,
    ...counts.filter(([, count]) => count > 0).map(([what, count]) => `${what}: ${count}`),
  ].join("; ");
}
