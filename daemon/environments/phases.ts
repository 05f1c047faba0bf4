// How far up an Environment or a Resource is.
import { Environment, type Phase } from "../../apis/kinds/environment.ts";
import { Resource } from "../../apis/kinds/resource.ts";
import { referenceTo } from "../../apis/object.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { Tables } from "../state/tables.ts";
import type { World } from "../state/world.ts";
import { layoutOf, type Member } from "./layout.ts";
import type { OperationRecord, ProvisionRecord } from "./records.ts";

export function environmentId(namespace: string, name: string): string {
  return objectId({ kind: Environment.name, namespace, name });
}

export function lastOperationOn(
  { operations }: Tables,
  environment: ObjectRecord,
): OperationRecord | undefined {
  return operations.get(objectId(referenceTo(environment)))?.recent[0];
}

/** One that nothing provisions is the record of something that exists already. */
export function phaseOf({ spec }: Member, provision: ProvisionRecord | undefined): Phase {
  return provision?.phase ?? (spec.provision ? "down" : "up");
}

/** Whether nothing of it has been made, or all has been destroyed. */
export function isAbsent(member: Member, provision: ProvisionRecord | undefined): boolean {
  const phase = phaseOf(member, provision);
  return phase === "down" || (phase === "failed" && provision?.isUntouched === true);
}

export function isUnderWay(phase: Phase | undefined): boolean {
  return phase === "provisioning" || phase === "destroying";
}

export function phaseOfEnvironment(tables: Tables, world: World, environment: ObjectRecord): Phase {
  const { namespace, name } = referenceTo(environment);
  const last = lastOperationOn(tables, environment);
  if (last?.phase === "running") return last.direction === "up" ? "provisioning" : "destroying";
  if (last?.phase === "failed") return "failed";
  if (last && !last.resources) return last.direction;

  const members = layoutOf(world, namespace).membersOf(name);
  const isUp = (member: Member): boolean =>
    phaseOf(member, tables.provisions.get(member.id)) === "up";
  return (last ? members.some(isUp) : members.length > 0 && members.every(isUp)) ? "up" : "down";
}

/** Whether a Run's outcome is yet to be recorded, or explains why a Resource has failed. */
export function isNeededByResource({ provisions }: Tables, run: ObjectRecord): boolean {
  const { namespace, name } = referenceTo(run);
  const resource = { kind: Resource.name, namespace, name: run.metadata.labels["resource"] ?? "" };
  const provision = provisions.get(objectId(resource));
  return provision?.run === name && provision.phase !== "up" && provision.phase !== "down";
}
