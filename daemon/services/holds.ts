// What a Service's present traffic, and its deploy, keep operators from changing.
import { Component } from "../../apis/kinds/component.ts";
import { FunctionKind, isOfFunction } from "../../apis/kinds/function.ts";
import { Namespace } from "../../apis/kinds/namespace.ts";
import { isStandardRuntime, Runtime } from "../../apis/kinds/runtime.ts";
import { Service } from "../../apis/kinds/service.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { describeReference, referenceTo, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { describeSplit, isSameSplit, versionsIn, type Weights } from "../../apis/traffic.ts";
import { runtimeNamedBy, usersOfRuntimes } from "../functions/languages.ts";
import type { Edit } from "../objects/edits.ts";
import { refusalOfField } from "../objects/field-refusal.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import { specIn, type World } from "../state/world.ts";
import { componentsOf, findService, serviceId } from "./catalog.ts";
import { domainsNamedBy, servedIn, servingSpecOf } from "./entrances.ts";
import type { Deploy } from "./records.ts";

const NAMED_BY_SERVICES: Partial<Record<string, (user: ObjectRecord) => (string | undefined)[]>> = {
  Domain: domainsNamedBy,
  Network: (user) => [servingSpecOf(user).network],
  Region: (user) => [servingSpecOf(user).placement.region],
  Zone: (user) => [servingSpecOf(user).placement.zone],
};

export function describeLock({ id, to, by, startedAt }: Deploy): string {
  const cause = by === undefined ? "a change of its spec" : by;
  const deploy = id === "" ? "a deploy" : `the deploy ${id}`;
  return `${deploy} of ${describeSplit(to)} is under way, started by ${cause} at ${startedAt}`;
}

export function remedyOfLock({ name }: Pick<Reference, "name">): string {
  return `Wait for it, or end it with "tend rollback ${name}".`;
}

/** Throws if one of these would move the traffic of a Service that is locked. */
export function refuseSecondDeploys({ rosters }: Tables, edits: readonly Edit[]): void {
  for (const { record, previous } of edits) {
    const deploy = record.kind === Service.name && rosters.get(serviceId(record))?.deploy;
    if (!deploy || !previous) continue;
    const { traffic } = specIn(Service, record);
    if (!traffic || isSameSplit(traffic, specIn(Service, previous).traffic)) continue;
    const remedy = remedyOfLock(record.metadata);
    throw new Problem(refusalOfField(record, "traffic", describeLock(deploy), remedy));
  }
}

/** Why an object must stay. `remaining` is the world without all that is to be deleted. */
export function needOf(
  tables: Tables,
  remaining: World,
  record: ObjectRecord,
): { reason: string; remedy: string } | undefined {
  const { kind, namespace, name } = referenceTo(record);
  if (kind === Component.name) return trafficOf(tables, remaining, record);
  if (isStandardRuntime({ kind, name }))
    return { reason: "it always exists", remedy: "It costs nothing while unused." };
  if (isOfFunction(record) && remaining.find(FunctionKind, namespace, name)) {
    return { reason: "it is a Function's", remedy: `Use "tend function delete ${name}".` };
  }
  const user = userOf(remaining, kind, name);
  return (
    user && {
      reason: `${describeReference(referenceTo(user))} names it`,
      remedy: "Change or delete that first.",
    }
  );
}

/** What goes when this is deleted. */
export function belongingsOf(world: World, { kind, namespace, name }: Reference): ObjectRecord[] {
  if (kind !== FunctionKind.name) return [];
  const id = `${namespace}/${name}`;
  return [findService(world, id) ?? [], componentsOf(world, id)].flat().filter(isOfFunction);
}

function userOf(world: World, kind: string, name: string): ObjectRecord | undefined {
  if (kind === Runtime.name)
    return usersOfRuntimes(world).find((it) => runtimeNamedBy(it) === name);
  const namesIn = NAMED_BY_SERVICES[kind];
  if (!namesIn) return undefined;
  const served = world.list(Namespace).flatMap(({ metadata }) => servedIn(world, metadata.name));
  return (
    served.find((it) => namesIn(it).includes(name)) ??
    world.list(Zone).find((it) => kind === "Region" && specIn(Zone, it).region === name)
  );
}

function trafficOf(
  { rosters }: Tables,
  remaining: World,
  component: ObjectRecord,
): ReturnType<typeof needOf> {
  const { service: name, version } = specIn(Component, component);
  const id = `${referenceTo(component).namespace}/${name}`;
  const service = findService(remaining, id);
  if (!service) return undefined;
  const { traffic, deploy } = rosters.get(id) ?? {};
  const isIn = (split?: Weights): boolean => versionsIn(split ?? {}).includes(version);
  const hasTraffic = [traffic, deploy?.from, deploy?.to].some(isIn);
  if (!hasTraffic && !isIn(specIn(Service, service).traffic)) return undefined;
  return {
    reason: `${name}@${version} ${hasTraffic ? "has traffic" : `is in its Service's "traffic"`}`,
    remedy: "Deploy another version first, or delete the Service with it.",
  };
}
