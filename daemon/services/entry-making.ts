// Works out the entries for nodes from the state of the cluster.
import { joinHostPort } from "../../apis/address.ts";
import { digestOf } from "../../apis/digest.ts";
import { compareText } from "../../apis/fleet.ts";
import { Domain } from "../../apis/kinds/domain.ts";
import { isOfFunction } from "../../apis/kinds/function.ts";
import { Node, PORT_OFFSETS, PUBLIC_ADDRESS_LABEL, type Role } from "../../apis/kinds/node.ts";
import { Region } from "../../apis/kinds/region.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { Service } from "../../apis/kinds/service.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { versionsIn } from "../../apis/traffic.ts";
import type { ServiceRoute, VersionRoute } from "../ingress/orders.ts";
import { versionsOf } from "../secrets/pinned.ts";
import { ONLY } from "../state/cache.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import { componentOf, findService, mayRest, zonesIn, zonesOf } from "./catalog.ts";
import { entrancesOf, hostedEntrancesOf, type NamedEntrance } from "./entrances.ts";
import type { Apex, Assignment, AtlasNode, Names, Posting } from "./entries.ts";
import { reportOf } from "./hosts.ts";
import type { RosterRecord } from "./records.ts";
import { takesRequests } from "./reports.ts";

export function rolesOf(world: World, name: string): Role[] {
  const node = world.find(Node, "", name);
  return node ? specIn(Node, node).roles : [];
}

export function nodesEntry({ world, cache }: State): string {
  const nodes = world.fleet.nodes.flatMap(({ name, zone, labels }): [string, AtlasNode][] => {
    const node = world.find(Node, "", name);
    if (!node) return [];
    const { address, port, roles } = specIn(Node, node);
    if (roles.every((role) => role === "control")) return [];
    const described: AtlasNode = {
      uuid: node.metadata.uuid,
      zone,
      hop: { host: address, port: port + PORT_OFFSETS.hop },
      gossip: joinHostPort(address, port),
      isIngress: roles.includes("ingress"),
      isDns: roles.includes("dns"),
      isDrained: cache.drains.row(name) !== undefined,
      publicAddress: labels[PUBLIC_ADDRESS_LABEL] ?? address,
    };
    return [[name, described]];
  });
  return JSON.stringify(Object.fromEntries(nodes));
}

export function namesEntry({ world, cache }: State): string {
  const inOrder = (records: ObjectRecord[]): ObjectRecord[] =>
    records.sort((a, b) => compareText(a.metadata.name, b.metadata.name));
  const domains = inOrder(world.list(Domain));
  const { epoch, trustNumber } = cache.cluster.get(ONLY) ?? {};
  const stampOf = (domain: ObjectRecord): string => {
    const { host, namespace, tls } = specIn(Domain, domain);
    const secret = tls && world.find(Secret, namespace, tls.secret);
    const source = secret ? versionsOf({ name: "", body: secret.body }) : [epoch, trustNumber];
    return digestOf(JSON.stringify([host, source])).slice(0, 16);
  };
  const names: Names = {
    zones: inOrder(world.list(Zone)).map((zone) => {
      const { cost, ranges } = specIn(Zone, zone);
      return { name: zone.metadata.name, cost, ranges };
    }),
    apexes: [
      ...inOrder(world.list(Region)).flatMap((region) => apexOfRegion(world, region)),
      ...domains.map((domain) => apexOfDomain(world, domain)),
    ],
    domains: domains.map((domain) => ({
      name: domain.metadata.name,
      host: specIn(Domain, domain).host,
      stamp: stampOf(domain),
    })),
    ports: { ingress: world.settings.ingress.ports, dns: world.settings.dns.ports },
  };
  return JSON.stringify(names);
}

function apexOfRegion(world: World, region: ObjectRecord): Apex[] {
  const { dnsName: name } = specIn(Region, region);
  const zones = zonesIn(world, region.metadata.name);
  return name === undefined ? [] : [{ name, bias: "compute", zones, fallsBack: false }];
}

function apexOfDomain(world: World, domain: ObjectRecord): Apex {
  const { host: name, bias } = specIn(Domain, domain);
  const placements = servicesAt(world, domain).map((it) => zonesOf(world, specIn(Service, it)));
  const isAnywhere = placements.length === 0 || placements.includes(undefined);
  const zones = isAnywhere ? undefined : [...new Set(placements.flatMap((it) => it ?? []))].sort();
  return { name, bias, zones, fallsBack: true };
}

export function servicesAt(world: World, domain: ObjectRecord): ObjectRecord[] {
  return world
    .list(Service, specIn(Domain, domain).namespace)
    .filter((service) => entrancesAt(service, domain).length > 0);
}

export function entrancesAt(
  service: ObjectRecord,
  { metadata: { name } }: ObjectRecord,
): NamedEntrance[] {
  return entrancesOf(service).filter(({ domain = name }) => domain === name);
}

/** A roster that is left from a Service of the same name counts for nothing. */
export function rosterOf({ world, cache }: State, id: string): RosterRecord | undefined {
  const roster = cache.rosters.get(id);
  return roster?.uuid === findService(world, id)?.metadata.uuid ? roster : undefined;
}

export function routeEntry(state: State, id: string): string | undefined {
  const service = findService(state.world, id);
  if (!service) return undefined;
  const { timeout, maxBody, concurrency, queue } = specIn(Service, service);

  const { traffic = {}, instances = [] } = rosterOf(state, id) ?? {};
  const versions = Object.entries(traffic).map(([version, weight]): VersionRoute => {
    const nodes = new Map<string, number>();
    for (const instance of instances.filter((it) => it.version === version)) {
      const isReady = takesRequests(reportOf(state.cache, id, instance));
      nodes.set(instance.node, (nodes.get(instance.node) ?? 0) + Number(isReady));
    }
    return { version, weight, nodes: Object.fromEntries(nodes) };
  });
  const route: ServiceRoute = {
    entrances: hostedEntrancesOf(state.world, service),
    queueing: concurrency === undefined ? undefined : { concurrency, length: queue },
    isSentOnce: isOfFunction(service),
    timeoutMs: timeout,
    maxBodyBytes: maxBody,
    versions,
  };
  return JSON.stringify(route);
}

export function assignmentsOf(state: State, id: string, node: string): Assignment[] {
  const service = findService(state.world, id);
  const roster = rosterOf(state, id);
  if (!service || !roster) return [];
  const { network: name, port, uses, timeout: timeoutMs, scale } = specIn(Service, service);
  return roster.instances
    .filter((instance) => instance.node === node)
    .flatMap(({ token, number, version }) => {
      const component = componentOf(state.world, id, version);
      if (!component) return [];
      const { spec, files } = component.body;
      const restAfterMs = mayRest(service, roster, version) ? scale.idle : undefined;
      return {
        token,
        number,
        version,
        service: id,
        component: { uuid: component.metadata.uuid, spec, files },
        network: name === undefined ? undefined : { name, port, uses },
        isServing: versionsIn(roster.traffic).includes(version),
        patience: isOfFunction(service) ? { timeoutMs, restAfterMs } : undefined,
      };
    });
}

export function postingEntry(state: State, id: string, node: string): string | undefined {
  const assignments = assignmentsOf(state, id, node);
  const reported = state.cache.hostings.get(`${id}/${node}`)?.instances;
  if (assignments.length === 0 && !reported) return undefined;
  return JSON.stringify({ assignments, reported } satisfies Posting);
}
