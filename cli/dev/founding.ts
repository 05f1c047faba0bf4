import { join } from "node:path";
import type { Credentials } from "../../apis/identity.ts";
import { ROLES } from "../../apis/kinds/node.ts";
import { DEFAULT_PORT } from "../../daemon/home/settings.ts";
import { addressOf } from "./isolated/addresses.ts";
import { findFreePorts, PORTS_PER_NODE } from "./ports.ts";

const CONTROL_PEERS = 3;
/** Quicker to start than etcd's default, and still steady on a busy machine. */
const ELECTION_MS = 700;

export type Store = "etcd" | "embedded";

/** What `dev up` was asked for. What is left out is the default, or as the cluster has it. */
export interface Shape {
  nodes?: number;
  store?: Store;
  isolated?: boolean;
  online?: boolean;
  address: string;
}

/** Makes a data folder for each node, and returns the administrator's access. */
export async function found(
  folder: string,
  { nodes = 3, store: backend, isolated, address }: Shape & { store: Store },
): Promise<{ endpoints: string[]; credentials: Credentials }> {
  const firstPort = await findFreePorts(address, nodes);
  const controlPeers = backend === "etcd" ? CONTROL_PEERS : 1;
  const founders = Array.from({ length: nodes }, (_, index) => {
    const name = `n${index + 1}`;
    const onLoopback = { address, port: firstPort + index * PORTS_PER_NODE };
    const place = isolated
      ? { address: addressOf(name), port: DEFAULT_PORT, forwardedFrom: onLoopback }
      : onLoopback;
    const roles = ROLES.filter((role) => role !== "control" || index < controlPeers);
    return { name, folder: join(folder, name), ...place, roles, labels: {}, plainHttp: true };
  });
  const { foundCluster } = await import("../../daemon/identity/founding.ts");
  const store = backend === "etcd" ? { backend, electionMs: ELECTION_MS } : { backend };
  return foundCluster(founders, store);
}
