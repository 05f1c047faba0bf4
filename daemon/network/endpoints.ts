import { contains } from "../../apis/ipv4.ts";
import { SPECIAL_RANGES } from "../../apis/kinds/network.ts";
import { Problem } from "../../apis/problem.ts";
import type { Layout } from "./layout.ts";
import type { Tunnel } from "./records.ts";

/** Throws if other nodes could not use what a node says of where its tunnel is. */
export function refuseEndpoint(
  network: Pick<Layout, "cidr" | "serviceCidr" | "tunnel" | "port">,
  { host, port }: Partial<Tunnel>,
): void {
  const ranges = [network.cidr, network.serviceCidr, ...SPECIAL_RANGES];
  if (host !== undefined && ranges.some((range) => contains(range, host))) {
    const message = `nodeIp: other nodes cannot reach a tunnel at ${host}`;
    throw new Problem({ code: "InvalidValue", message, remedy: "Give the node's own, or none." });
  }
  // Every workload is kept from such a port, so it cannot be a node's to choose.
  if (network.tunnel !== "vxlan" || (port ?? network.port) === network.port) return;
  const message = "nodePort: a vxlan Network has one port on all its nodes";
  throw new Problem({ code: "InvalidValue", message, remedy: `Give ${network.port}, or none.` });
}
