import { Networks } from "../apis/generated/tend/v1alpha/networks_pb.ts";
import type { NetworkTables } from "../apis/network-tables.ts";
import type { Connection } from "./connection.ts";
import { plain } from "./messages.ts";

export async function describeNetworks(
  connection: Connection,
  name = "",
): Promise<NetworkTables[]> {
  const { networks } = await connection.call(Networks.method.describe, { name });
  return networks.map((network) => ({
    ...plain(network),
    subnets: network.subnets.map(plain),
    hosts: network.hosts.map(plain),
    services: network.services.map((it) => ({ ...plain(it), instances: it.instances.map(plain) })),
  }));
}
