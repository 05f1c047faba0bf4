// Where a node serves clients.
import { networkInterfaces } from "node:os";
import type { Endpoint } from "../../../apis/address.ts";
import { PORT_OFFSETS } from "../../../apis/kinds/node.ts";
import type { Home } from "../../home/home.ts";
import { isLoopback } from "../../network/naming.ts";
import type { Bulletin } from "./bulletin.ts";

const EVERYWHERE = ["0.0.0.0", "::"];

/** The usual ports are taken only when there is something to serve, and never on a shared host. */
export function endpointsFor(
  role: "ingress" | "dns",
  { settings, listenHost }: Home,
  { names, nodes }: Bulletin,
): Endpoint[] {
  if (!settings.roles.includes(role)) return [];
  const own = settings.port + PORT_OFFSETS[role];
  const hasWork = (role === "ingress" ? names.domains : names.apexes).length > 0;
  if (!hasWork || isLoopback(settings.address)) return [{ host: listenHost, port: own }];

  const { publicAddress } = nodes.get(settings.name) ?? {};
  const local = Object.values(networkInterfaces()).flatMap((addresses) => addresses ?? []);
  const also = local.filter(({ address }) => address === publicAddress).map((it) => it.address);
  const hosts = new Set([listenHost, ...(EVERYWHERE.includes(listenHost) ? [] : also)]);
  const ports = [...new Set([own, ...names.ports[role]])];
  return [...hosts].flatMap((host) => ports.map((port) => ({ host, port })));
}
