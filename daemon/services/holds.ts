// What a Service's present traffic, and its deploy, keep operators from changing.
import { Component } from "../../apis/kinds/component.ts";
import { Service, type ServiceSpec } from "../../apis/kinds/service.ts";
import { Zone } from "../../apis/kinds/zone.ts";
import { describeReference, referenceTo, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { describeSplit, isSameSplit, versionsIn, type Weights } from "../../apis/traffic.ts";
import type { Edit } from "../objects/edits.ts";
import { refusalOfField } from "../objects/field-refusal.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import { specIn, type World } from "../state/world.ts";
import { findService, inAllNamespaces, serviceId } from "./catalog.ts";
import type { Deploy } from "./records.ts";

const NAMED_BY_SERVICES: Partial<Record<string, (spec: ServiceSpec) => string | undefined>> = {
  Domain: ({ domain }) => domain,
  Network: ({ network }) => network,
  Region: ({ placement }) => placement.region,
  Zone: ({ placement }) => placement.zone,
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
  const { kind, name } = referenceTo(record);
  if (kind === Component.name) return trafficOf(tables, remaining, record);
  const nameIn = NAMED_BY_SERVICES[kind];
  if (!nameIn) return undefined;
  const user =
    inAllNamespaces(remaining, Service).find((it) => nameIn(specIn(Service, it)) === name) ??
    remaining.list(Zone).find((it) => kind === "Region" && specIn(Zone, it).region === name);
  return (
    user && {
      reason: `${describeReference(referenceTo(user))} names it`,
      remedy: "Change or delete that first.",
    }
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
