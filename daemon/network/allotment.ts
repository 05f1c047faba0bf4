// Which port a Network should have, and which node which subnet. A plan asks this as the leader does.
import { Network } from "../../apis/kinds/network.ts";
import { Node } from "../../apis/kinds/node.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import { specIn, type World } from "../state/world.ts";
import { membersOf, recordOf, type Members } from "./layout.ts";
import type { MemberRecord } from "./records.ts";
import { freeSubnets } from "./subnets.ts";

/** The first after a node's own usual ports. */
const FIRST_PORT = 7430;

export interface Allotment {
  port: number;
  /** The Network that has the port that this one asks for, and keeps it. */
  portHolder?: string;
  members: Members;
  /** The targeted nodes for which no subnet is left. */
  unplaced: string[];
}

/** What has been handed out stays as it is. */
export function allot(cache: Tables, world: World, network: ObjectRecord): Allotment {
  const { name } = network.metadata;
  const spec = specIn(Network, network);
  const targets = new Set(world.fleet.resolve(spec.target));
  const stays = ([node, { isRegistered }]: [string, MemberRecord]): boolean =>
    targets.has(node) || (isRegistered === true && spec.registration);
  const known = recordOf(cache, world, name) ? [...membersOf(cache, world, name)] : [];
  const members = new Map(known.filter(stays));

  const free = freeSubnets(
    spec,
    Array.from(members.values(), ({ subnet }) => subnet),
  );
  const unplaced: string[] = [];
  for (const node of [...targets].filter((it) => !members.has(it))) {
    const { value: subnet } = free.next();
    const nodeUuid = world.find(Node, "", node)?.metadata.uuid ?? "";
    if (subnet) members.set(node, { nodeUuid, subnet });
    else unplaced.push(node);
  }
  return { ...portFor(cache, world, network), members, unplaced };
}

function portFor(
  cache: Tables,
  world: World,
  network: ObjectRecord,
): Pick<Allotment, "port" | "portHolder"> {
  const portOf = ({ metadata }: ObjectRecord): number | undefined =>
    recordOf(cache, world, metadata.name)?.port;
  const others = world.list(Network).filter((it) => it.metadata.name !== network.metadata.name);
  const { port: asked } = specIn(Network, network);
  const portHolder = others.find((it) => asked !== undefined && portOf(it) === asked)?.metadata
    .name;
  if (asked !== undefined && portHolder === undefined) return { port: asked };

  const taken = new Set(others.flatMap((it) => [specIn(Network, it).port, portOf(it)]));
  let free = FIRST_PORT;
  while (taken.has(free)) free += 1;
  return { port: portOf(network) ?? free, portHolder };
}
