// All that its nodes need to set a Network up. It is the same for each of them.
import { joinHostPort } from "../../apis/address.ts";
import { digestOf } from "../../apis/digest.ts";
import { compareText } from "../../apis/fleet.ts";
import { Network, type NetworkSpec } from "../../apis/kinds/network.ts";
import { Node } from "../../apis/kinds/node.ts";
import type { ObjectRecord } from "../state/records.ts";
import { nameOf } from "../state/table.ts";
import type { Tables } from "../state/tables.ts";
import { specIn, type World } from "../state/world.ts";
import type { MemberRecord, NetworkRecord, Tunnel } from "./records.ts";

/** Whatever its own links take, the way between two nodes seldom takes more. */
export const USUAL_MTU = 1500;
/** What IPv6 asks of any link. One node that says less must not slow all others. */
const LEAST_MTU = 1280;
/** WireGuard's headers over IPv6, and VXLAN's over IPv4. */
const OVERHEAD = { wireguard: 80, vxlan: 50 };

export interface Member {
  node: string;
  subnet: string;
  endpoint: string;
  listenPort: number;
  publicKey?: string;
}

export interface Layout extends Pick<
  NetworkSpec,
  "cidr" | "serviceCidr" | "tunnel" | "nameServers"
> {
  name: string;
  uuid: string;
  port: number;
  mtu: number;
  members: Member[];
  /** Those of all Networks that would let in any packet sent to them, which workloads must not. */
  plainPorts: number[];
}

export type Members = ReadonlyMap<string, MemberRecord>;

/** By node. A node that has been removed is no member, even before its record has gone. */
export function membersOf({ members }: Tables, world: World, network: string): Members {
  const rows = members.inGroup(network).map(({ id, value }) => [nameOf(id), value] as const);
  return new Map(
    rows.filter(([node, { nodeUuid }]) => world.find(Node, "", node)?.metadata.uuid === nodeUuid),
  );
}

/** Undefined for a Network that does not exist, or that the leader has yet to see to. */
export function recordOf(cache: Tables, world: World, name: string): NetworkRecord | undefined {
  const record = cache.networks.get(name);
  return record?.uuid === world.find(Network, "", name)?.metadata.uuid ? record : undefined;
}

export function storedLayout(cache: Tables, world: World, name: string): Layout | undefined {
  const [network, record] = [world.find(Network, "", name), recordOf(cache, world, name)];
  if (!network || !record) return undefined;
  return layoutOf(cache, world, {
    network,
    port: record.port,
    members: membersOf(cache, world, name),
  });
}

export function layoutOf(
  cache: Tables,
  world: World,
  { network, port, members }: { network: ObjectRecord; port: number; members: Members },
): Layout {
  const { name, uuid } = network.metadata;
  const { cidr, serviceCidr, tunnel, nameServers, mtu } = specIn(Network, network);
  const links = [...members.values()].map((member) => member.tunnel?.linkMtu ?? USUAL_MTU);
  const memberOf = ([node, { subnet, tunnel: said }]: [string, MemberRecord]): Member => {
    // What it said of a port may be from before the Network's was changed.
    const own: Partial<Tunnel> | undefined = tunnel === "vxlan" ? { host: said?.host } : said;
    const object = world.find(Node, "", node);
    const host = own?.host ?? (object ? specIn(Node, object).address : "");
    const endpoint = joinHostPort(host, own?.port ?? port);
    return {
      node,
      subnet,
      endpoint,
      listenPort: own?.listenPort ?? port,
      publicKey: said?.publicKey,
    };
  };
  const plainPorts = [...(tunnel === "vxlan" ? [port] : []), ...plainPortsIn(cache, world)];
  return {
    name,
    uuid,
    cidr,
    serviceCidr,
    tunnel,
    nameServers,
    port,
    mtu: mtu ?? Math.max(LEAST_MTU, Math.min(USUAL_MTU, ...links)) - OVERHEAD[tunnel],
    members: [...members].sort(([a], [b]) => compareText(a, b)).map(memberOf),
    plainPorts: [...new Set(plainPorts)].sort((a, b) => a - b),
  };
}

export function digestOfLayout(layout: Layout): string {
  return digestOf(JSON.stringify(layout));
}

function plainPortsIn({ networks }: Tables, world: World): number[] {
  const plain = world.list(Network).filter((it) => specIn(Network, it).tunnel === "vxlan");
  return plain.flatMap(({ metadata }) => networks.get(metadata.name)?.port ?? []);
}
