// The veth pair that joins a network namespace to a bridge on the host.
import { isDeepStrictEqual } from "node:util";
import type { Host } from "../../engine/module/index.ts";
import { asRange } from "./fields.ts";
import { addressesOf, inOrder, isUp, listed, macFor, readLink, runBatch } from "./ip.ts";
import type { Link, ListedRoute } from "./ip.ts";
import { portOf } from "./port-name.ts";

/** Worse than those of a network that the namespace has already. */
const METRIC = 1000;

export interface Plug {
  bridge: string;
  /** Its name in the namespace. */
  device: string;
  addresses: string[];
  gateway: string | null;
  routes: string[];
  isRouted: boolean;
  mtu: number;
  /** Whether both ends are up with one MTU, and the bridge may send a frame back where it came from. */
  isSound: boolean;
}

export function pathOf(namespace: string): string {
  return `/run/netns/${namespace}`;
}

function ipIn(namespace: string): string[] {
  return ["nsenter", `--net=${pathOf(namespace)}`, "ip"];
}

export async function readPlug(namespace: string, host: Host): Promise<Plug | null> {
  const port = await readLink(portOf(namespace), host);
  if (!port) return null;
  const links = await listed<Link>([...ipIn(namespace), "-json", "address", "show"], host);
  const inner = links.find(
    (it) => it.ifindex === port.link_index && it.link_index === port.ifindex,
  );
  if (!inner) return null;

  const all = await listed<ListedRoute>(
    [...ipIn(namespace), "-json", "-4", "route", "show", "dev", inner.ifname],
    host,
  );
  const routes = all.filter(({ gateway, metric }) => gateway !== undefined && metric === METRIC);
  const hasHairpin = port.linkinfo?.info_slave_data?.hairpin === true;
  return {
    bridge: port.master ?? "",
    device: inner.ifname,
    addresses: addressesOf(inner),
    gateway: routes[0]?.gateway ?? null,
    routes: inOrder(routes.map(({ dst }) => asRange(dst) ?? dst)),
    isRouted: inner.addr_info.some(({ noprefixroute }) => noprefixroute),
    mtu: inner.mtu,
    isSound: isUp(port) && isUp(inner) && port.mtu === inner.mtu && hasHairpin,
  };
}

export async function unplug(namespace: string, host: Host): Promise<void> {
  const port = portOf(namespace);
  if (await readLink(port, host)) await runBatch(["ip"], [`link delete dev ${port}`], host);
}

/** A pair that is there is kept, and with it the connections that go through it. */
export async function plugIn(
  namespace: string,
  { before, after }: { before: Plug | null; after: Plug },
  host: Host,
): Promise<void> {
  const port = portOf(namespace);
  const { bridge, device, addresses, mtu } = after;
  const isKept = before?.device === device && isDeepStrictEqual(before.addresses, addresses);
  if (!isKept) await unplug(namespace, host);
  const mac = addresses[0] === undefined ? "" : ` address ${macFor(addresses[0])}`;
  const outside = [
    ...(isKept
      ? []
      : [`link add name ${port} type veth peer name ${device}${mac} netns ${namespace}`]),
    `link set dev ${port} mtu ${mtu} master ${bridge} up`,
    `link set dev ${port} type bridge_slave hairpin on`,
  ];
  await runBatch(["ip"], outside, host);

  const routingOf = ({ gateway, routes, isRouted }: Plug): unknown => [gateway, routes, isRouted];
  const isRoutedAnew = !isKept || !isDeepStrictEqual(routingOf(before), routingOf(after));
  const inside = [
    "link set dev lo up",
    `link set dev ${device} mtu ${mtu} up`,
    ...(isRoutedAnew ? addressing(after) : []),
  ];
  await runBatch(ipIn(namespace), inside, host);
}

function addressing({ device, addresses, gateway, routes, isRouted }: Plug): string[] {
  return [
    `address flush dev ${device} scope global`,
    ...addresses.map((it) => `address add ${it} dev ${device}${isRouted ? " noprefixroute" : ""}`),
    ...routes.map(
      (to) => `route replace ${to} via ${gateway} dev ${device} metric ${METRIC} onlink`,
    ),
  ];
}
