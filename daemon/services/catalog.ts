// What the objects say of one Service.
import { digestOf } from "../../apis/digest.ts";
import { Component, secretsOf } from "../../apis/kinds/component.ts";
import { isOfFunction } from "../../apis/kinds/function.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { Service } from "../../apis/kinds/service.ts";
import type { ServingSpec } from "../../apis/kinds/serving.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { referenceTo } from "../../apis/object.ts";
import { versionsIn, type Weights } from "../../apis/traffic.ts";
import { versionsOf } from "../secrets/pinned.ts";
import { splitId, type ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";
import type { RosterRecord } from "./records.ts";
import { sizeOf } from "./sizing.ts";

const componentsOfWorlds = new WeakMap<World, Map<string, ObjectRecord[]>>();

export function serviceId(service: ObjectRecord): string {
  const { namespace, name } = referenceTo(service);
  return `${namespace}/${name}`;
}

export function findService(world: World, id: string): ObjectRecord | undefined {
  const { namespace, name } = splitId(id);
  return world.find(Service, namespace, name);
}

export function inAllNamespaces(world: World, kind: Kind): ObjectRecord[] {
  return world.list(Namespace).flatMap(({ metadata }) => world.list(kind, metadata.name));
}

export function componentsOf(world: World, service: string): ObjectRecord[] {
  const known = componentsOfWorlds.get(world) ?? componentsByService(world);
  componentsOfWorlds.set(world, known);
  return known.get(service) ?? [];
}

export function componentOf(
  world: World,
  service: string,
  version: string,
): ObjectRecord | undefined {
  return componentsOf(world, service).find((it) => specIn(Component, it).version === version);
}

/** Whether a version has no process until it is called. A new one starts once, to show that it can. */
export function mayRest(service: ObjectRecord, roster: RosterRecord, version: string): boolean {
  const served = versionsIn(roster.traffic);
  const isIdle = sizeOf(roster, specIn(Service, service).scale) === 0;
  return isOfFunction(service) && isIdle && (served.length === 0 || served.includes(version));
}

/** The split that the objects ask for, given the one that is published. */
export function askedSplit(world: World, service: ObjectRecord, published: Weights): Weights {
  const { traffic } = specIn(Service, service);
  if (traffic || versionsIn(published).length > 0) return traffic ?? published;
  const [newest] = componentsOf(world, serviceId(service))
    .map((it) => ({ at: it.metadata.createdAt, version: specIn(Component, it).version }))
    .sort(
      (a, b) =>
        Date.parse(b.at) - Date.parse(a.at) ||
        b.version.localeCompare(a.version, "en", { numeric: true }),
    );
  return newest ? { [newest.version]: 100 } : {};
}

/** Undefined if it may be anywhere, also on nodes that are in no Zone. */
export function zonesOf(world: World, { placement }: ServingSpec): string[] | undefined {
  if (placement.zone !== undefined) return [placement.zone];
  return placement.region === undefined ? undefined : zonesIn(world, placement.region);
}

export function zonesIn(world: World, region: string): string[] {
  const zones = world.list(Zone).filter((zone) => specIn(Zone, zone).region === region);
  return zones.map(({ metadata }) => metadata.name).sort();
}

/** Changes when an instance would have to be made differently. */
export function makeUpOf(world: World, service: ObjectRecord, component: ObjectRecord): string {
  const { network, port, uses } = specIn(Service, service);
  const secrets = secretsOf(specIn(Component, component)).map((name) => {
    const secret = world.find(Secret, referenceTo(service).namespace, name);
    return secret && versionsOf({ name, body: secret.body });
  });
  const onNetwork = network && [network, port, uses];
  return digestOf(JSON.stringify([component.metadata.uuid, onNetwork, secrets])).slice(0, 16);
}

function componentsByService(world: World): Map<string, ObjectRecord[]> {
  const byService = new Map<string, ObjectRecord[]>();
  for (const component of inAllNamespaces(world, Component)) {
    const id = `${referenceTo(component).namespace}/${specIn(Component, component).service}`;
    byService.set(id, [...(byService.get(id) ?? []), component]);
  }
  return byService;
}
