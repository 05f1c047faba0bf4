import type { NetworkTables, ServiceRow } from "../../apis/network-tables.ts";
import { formatTable } from "./table.ts";
import { colors, oneLine } from "./terminal.ts";

/** Each part ends with an empty line. */
export function formatNetwork(network: NetworkTables): string[] {
  const { name, cidr, serviceCidr, tunnel, mtu, freeSubnets, subnets, hosts, services } = network;
  const ranges = `${cidr} with ${freeSubnets} free subnets, services in ${serviceCidr}`;
  const parts = [
    [`${colors.bold(`Network ${name}`)}: ${ranges}, ${tunnel}, MTU ${mtu}`],
    formatTable(
      ["SUBNET", "NODE", "GATEWAY", "WORKLOADS"],
      subnets.map((it) => [it.subnet, it.node, it.gateway, `${it.workloads}/${it.capacity}`]),
    ),
    formatTable(
      ["HOST", "ENDPOINT", "STATE"],
      hosts.map(({ node, endpoint, state, reason }) => [node, endpoint, stateOf(state, reason)]),
    ),
    services.length === 0
      ? ["No services."]
      : formatTable(["SERVICE", "ADDRESS", "LEADS TO", "STATE"], services.flatMap(rowsOf)),
  ];
  return parts.flatMap((lines) => [...lines, ""]);
}

function rowsOf({ name, namespace, roundRobin, closest, instances }: ServiceRow): string[][] {
  const host = `${name}.${namespace}.local`;
  const share = `${instances.filter(({ ready }) => ready).length}/${instances.length} ready`;
  return [
    [host, roundRobin.join(","), "each in turn", share],
    [`closest.${host}`, closest.join(","), "the closest", share],
    ...instances.map(({ number, addresses, workloadAddress, node, ready, reason }) => [
      `${number}.${host}`,
      addresses.join(","),
      `${workloadAddress} on ${node}`,
      stateOf(ready ? "ready" : "not ready", reason),
    ]),
  ];
}

function stateOf(state: string, reason: string): string {
  const paint = state === "ready" ? colors.green : reason ? colors.red : colors.yellow;
  return reason ? `${paint(state)}: ${oneLine(reason)}` : paint(state);
}
