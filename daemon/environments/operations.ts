// The start and the end of an `up` or a `down`.
import { Environment } from "../../apis/kinds/environment.ts";
import { describeReference, referenceTo, type Reference } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { notFound } from "../objects/admission.ts";
import { raiseEvent } from "../objects/events.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { World } from "../state/world.ts";
import type { Transaction } from "../store/store.ts";
import { layoutOf } from "./layout.ts";
import { obstacleTo } from "./obstacles.ts";
import type { OperationRecord } from "./records.ts";
import { scopeOf, type Progress } from "./round.ts";

const KEPT = 10;

export interface Wish extends Pick<OperationRecord, "id" | "direction" | "by" | "isAgain"> {
  /** Names or aliases. */
  resources?: string[];
}

export interface Beginning extends Transaction {
  operation: OperationRecord;
}

export function requireEnvironment(world: World, { namespace, name }: Reference): ObjectRecord {
  const environment = world.find(Environment, namespace, name);
  if (environment) return environment;
  throw notFound({ kind: Environment.name, namespace, name }, world.list(Environment, namespace));
}

/** Throws if it may not begin now. One that would do what another is doing becomes that one. */
export function begin(state: State, environment: ObjectRecord, wish: Wish): Beginning {
  const { cache, world } = state;
  const reference = referenceTo(environment);
  const id = objectId(reference);
  const { recent = [], lastUpAt } = cache.operations.get(id) ?? {};
  const resources = wish.resources && namesOf(world, reference, wish.resources);
  const same =
    recent.find((it) => it.id === wish.id) ?? joinable(recent[0], { ...wish, resources });
  if (same) return { operation: same, guards: [], operations: [] };

  const { direction } = wish;
  const scope = scopeOf(layoutOf(world, reference.namespace), reference.name, {
    direction,
    resources,
  });
  const obstacle = obstacleTo(state, environment, direction, scope);
  if (obstacle) {
    const message = `${describeReference(reference)} cannot be brought ${direction}: ${obstacle.reason}`;
    throw new Problem({ code: "Refused", message, remedy: obstacle.remedy });
  }

  const startedAt = new Date().toISOString();
  const progress: Progress = {
    phase: "running",
    message: "starting",
    done: 0,
    total: scope.length,
  };
  const operation = { ...wish, resources, startedAt, ...progress };
  const record = {
    recent: [operation, ...recent].slice(0, KEPT),
    lastUpAt: direction === "up" ? startedAt : lastUpAt,
  };
  const cause = wish.by === undefined ? "as it has expired" : `for ${wish.by}`;
  const event = raiseEvent(cache, reference.namespace, {
    ...eventOf(environment, operation),
    type: "environment/started",
    summary: `${reference.name} is being brought ${direction}, ${cause}`,
  });
  const operations = [cache.operations.put(id, record), event];
  return { operation, guards: [cache.operations.unchanged(id)], operations };
}

/** Changes the operation that is under way, and raises an Event if that ends it. */
export function amend(
  { cache }: State,
  environment: ObjectRecord,
  change: Progress | Pick<OperationRecord, "cancelledBy">,
): Beginning {
  const { namespace, name } = referenceTo(environment);
  const id = objectId(referenceTo(environment));
  const { recent: [last, ...earlier] = [], lastUpAt } = cache.operations.get(id) ?? {};
  if (last?.phase !== "running") {
    const message = `${describeReference(referenceTo(environment))} is not being brought up or down`;
    throw new Problem({ code: "Refused", message, remedy: "Nothing needs cancelling." });
  }

  const operation = { ...last, ...change };
  const hasEnded = operation.phase !== "running";
  if (hasEnded) operation.endedAt = new Date().toISOString();
  const outcome = operation.phase === "succeeded" ? operation.direction : "failed";
  const event = raiseEvent(cache, namespace, {
    ...eventOf(environment, operation),
    type: `environment/${outcome}`,
    summary: `${name} ${outcome === "failed" ? `did not come ${last.direction}` : `is ${outcome}`}: ${operation.message}`,
  });
  const record = cache.operations.put(id, { recent: [operation, ...earlier], lastUpAt });
  const operations = hasEnded ? [record, event] : [record];
  return { operation, guards: [cache.operations.unchanged(id)], operations };
}

function eventOf(
  { metadata: { name } }: ObjectRecord,
  { id, direction, by }: OperationRecord,
): { data: object; labels: Record<string, string> } {
  return {
    data: { environment: name, operation: id, direction, by },
    labels: { environment: name },
  };
}

function joinable(last: OperationRecord | undefined, wish: Wish): OperationRecord | undefined {
  if (last?.phase !== "running" || last.cancelledBy !== undefined) return undefined;
  const termsOf = ({ direction, resources, isAgain = false }: Wish): string =>
    JSON.stringify([direction, resources, isAgain]);
  return termsOf(last) === termsOf(wish) ? last : undefined;
}

function namesOf(world: World, { namespace, name }: Reference, given: string[]): string[] {
  const members = layoutOf(world, namespace).membersOf(name);
  const names = new Map([
    ...members.map((it) => [it.alias, it.name] as const),
    ...members.map((it) => [it.name, it.name] as const),
  ]);
  const unknown = given.find((it) => !names.has(it));
  if (unknown === undefined) return [...new Set(given.map((it) => names.get(it) ?? it))].sort();
  const message = `the Environment "${name}" has no Resource "${unknown}"`;
  throw new Problem({ code: "NotFound", message, remedy: didYouMean(unknown, names.keys()) });
}
