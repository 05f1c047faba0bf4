// Which ingress nodes a name leads to.
import { BlockList, isIP } from "node:net";
import type { Bias } from "../../apis/kinds/domain.ts";
import type { Gossip } from "../gossip/index.ts";
import type { Apex, AtlasNode, Names } from "../services/entries.ts";

type ZoneEntry = Names["zones"][number];
type Door = AtlasNode & { name: string };

export interface Atlas {
  readonly nodes: ReadonlyMap<string, AtlasNode>;
  readonly names: Names;
}

export interface Outlook {
  /** The node that answers. */
  node: string;
  atlas: Atlas;
  gossip: Pick<Gossip, "member" | "roundTripMs">;
}

export interface Course {
  /** Undefined if there are ingress nodes, but none is up. */
  addresses: string[] | undefined;
  /** Whether another asker might have been given others. */
  isPersonal: boolean;
}

const matchers = new WeakMap<ZoneEntry, { prefix: number; list: BlockList }[]>();

export function steer(outlook: Outlook, apex: Apex, bias: Bias, client: string): Course {
  const { nodes, names } = outlook.atlas;
  const all = Array.from(nodes, ([name, node]): Door => ({ ...node, name })).filter(
    ({ isIngress, publicAddress }) => isIngress && isIP(publicAddress) !== 0,
  );
  const own = all.filter(({ zone = "" }) => apex.zones?.includes(zone) ?? true);
  const pools = apex.fallsBack ? [own, all] : [own];
  const doors = fittest(outlook, pools);
  const isPersonal = bias === "proximity" && names.zones.some(({ ranges }) => ranges.length > 0);
  if (doors.length === 0) {
    return { addresses: pools.some((pool) => pool.length > 0) ? undefined : [], isPersonal };
  }

  const zoneOf = (door: Door): ZoneEntry | undefined =>
    names.zones.find(({ name }) => name === door.zone);
  const chosen =
    bias === "proximity"
      ? nearest(outlook, doors, (door) => matchOf(zoneOf(door), client))
      : least(doors, (door) => zoneOf(door)?.cost[bias] ?? Infinity);
  return { addresses: [...new Set(chosen.map((it) => it.publicAddress))], isPersonal };
}

/** Those that are well, or else the best that there is. */
function fittest({ gossip }: Outlook, pools: Door[][]): Door[] {
  const isAlive = ({ name }: Door): boolean => gossip.member(name)?.health === "alive";
  const isWell = (door: Door): boolean =>
    isAlive(door) && !door.isDrained && gossip.member(door.name)?.parts["ingress"] !== false;
  const isSuspect = ({ name }: Door): boolean => gossip.member(name)?.health === "suspect";
  const tiers = [isWell, isAlive, isSuspect].flatMap((test) => pools.map((it) => it.filter(test)));
  return tiers.find((tier) => tier.length > 0) ?? [];
}

function nearest(outlook: Outlook, doors: Door[], matchFor: (door: Door) => number): Door[] {
  const { node, atlas, gossip } = outlook;
  const listing = doors.filter((door) => matchFor(door) >= 0);
  if (listing.length > 0) return least(listing, (door) => -matchFor(door));

  const home = atlas.nodes.get(node)?.zone;
  const [closest] = least(doors, ({ name, zone }) => {
    const isHere = name === node || (zone !== undefined && zone === home);
    return isHere ? 0 : (gossip.roundTripMs(name) ?? Infinity);
  });
  return doors.filter(({ zone }) => zone === closest?.zone);
}

/** The length of the longest of a Zone's ranges that holds the address, or -1. */
function matchOf(zone: ZoneEntry | undefined, address: string): number {
  if (!zone || isIP(address) === 0) return -1;
  const ranges = matchers.get(zone) ?? zone.ranges.map(matcherOf);
  matchers.set(zone, ranges);
  const matches = ranges.filter(({ list }) => list.check(address, familyOf(address)));
  return Math.max(-1, ...matches.map(({ prefix }) => prefix));
}

function matcherOf(range: string): { prefix: number; list: BlockList } {
  const [address = "", length] = range.split("/");
  const list = new BlockList();
  list.addSubnet(address, Number(length), familyOf(address));
  return { prefix: Number(length), list };
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}

function least(doors: Door[], measure: (door: Door) => number): Door[] {
  const measures = doors.map(measure);
  const best = Math.min(...measures);
  return doors.filter((_, index) => measures[index] === best);
}
