// How a Network stands, for its status and for `tend network describe`.
import { compareText } from "../../apis/fleet.ts";
import { byAddress } from "../../apis/ipv4.ts";
import { Network } from "../../apis/kinds/network.ts";
import type { HostRow, NetworkTables, ServiceRow } from "../../apis/network-tables.ts";
import { isListening } from "../controllers/jobs.ts";
import type { Gossip } from "../gossip/index.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { nameOf } from "../state/table.ts";
import { specIn } from "../state/world.ts";
import { digestOfLayout, type Layout } from "./layout.ts";
import { placedIn, splitService, type ServiceRecord, type SetUpRecord } from "./records.ts";
import { capacityOf, gatewayOf, subnetCount } from "./subnets.ts";

interface Peer {
  state: State;
  gossip: Gossip;
}

export type Standing = HostRow & Pick<SetUpRecord, "problem">;

export function standingsIn(peer: Peer, layout: Layout): Standing[] {
  const { setUps, members } = peer.state.cache;
  const digest = digestOfLayout(layout);
  return layout.members.map(({ node, endpoint, publicKey = "" }) => {
    const id = `${layout.name}/${node}`;
    const setUp = setUps.get(id);
    const isCurrent = setUp?.layout === digest;
    const problem = isCurrent ? setUp.problem : undefined;
    const isReady = isCurrent && members.get(id)?.tunnel !== undefined;
    const state = problem ? "failed" : isReady ? "ready" : "starting";
    const reason = problem ? `${problem.message}. ${problem.remedy}` : "";
    return {
      node,
      endpoint,
      publicKey,
      state: isListening(peer, node) ? state : "away",
      reason,
      problem,
    };
  });
}

export function tablesOf(peer: Peer, network: ObjectRecord, layout: Layout): NetworkTables {
  const { name, cidr, serviceCidr, tunnel, mtu, members } = layout;
  const services = peer.state.cache.services
    .inGroup(name)
    .filter(({ value }) => placedIn(value).length > 0)
    .sort((a, b) => compareText(a.id, b.id))
    .map(({ id, value }) => serviceRow(peer, nameOf(id), value));
  const counts = new Map<string, number>();
  for (const { node } of services.flatMap(({ instances }) => instances)) {
    counts.set(node, (counts.get(node) ?? 0) + 1);
  }
  const subnets = members
    .toSorted((a, b) => byAddress(a.subnet, b.subnet))
    .map(({ node, subnet }) => ({
      subnet,
      node,
      gateway: gatewayOf(subnet),
      workloads: counts.get(node) ?? 0,
      capacity: capacityOf(subnet),
    }));
  const freeSubnets = subnetCount(specIn(Network, network)) - members.length;
  const hosts = standingsIn(peer, layout);
  return { name, cidr, serviceCidr, tunnel, mtu, freeSubnets, subnets, hosts, services };
}

function serviceRow({ gossip }: Peer, service: string, record: ServiceRecord): ServiceRow {
  const instances = placedIn(record).map(([number, { node, address, failure }]) => {
    const health = gossip.member(node)?.health;
    const isAway = health === "dead" || health === "left";
    const reason = failure ?? (isAway ? "its node's daemon does not answer" : "");
    const addresses = record.instances[number]?.addresses ?? [];
    return {
      number: Number(number),
      addresses,
      node,
      workloadAddress: address,
      ready: !reason,
      reason,
    };
  });
  const { roundRobin, closest } = record;
  return { ...splitService(service), roundRobin, closest, instances };
}
