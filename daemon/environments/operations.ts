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

/** Throws if it may not begin now. One that would do what another is doing becomes a new pass of that. */
export function begin(state: State, environment: ObjectRecord, wish: Wish): Beginning {
  const { cache, world } = state;
  const reference = referenceTo(environment);
  const id = objectId(reference);
  const history = cache.operations.get(id) ?? { recent: [] };
  const { recent, lastUpAt } = history;
  const resources = wish.resources && namesOf(world, reference, wish.resources);
  const same = recent.find((it) => it.id === wish.id);
  if (same?.direction === wish.direction) return { operation: same, guards: [], operations: [] };
  if (same) {
    const message = `the id ${wish.id} is that of an earlier "${same.direction}"`;
    throw new Problem({ code: "AlreadyExists", message, remedy: "Give each its own id." });
  }
  const joined = joinable(recent[0], { ...wish, resources });
  if (joined) return amend(state, environment, { pass: (joined.pass ?? 0) + 1 });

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
    ...history,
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
  change: Progress | Pick<OperationRecord, "cancelledBy" | "pass">,
): Beginning {
  const { namespace, name } = referenceTo(environment);
  const id = objectId(referenceTo(environment));
  const history = cache.operations.get(id);
  const [last, ...earlier] = history?.recent ?? [];
  if (last?.phase !== "running") {
    const message = `${describeReference(referenceTo(environment))} is not being brought up or down`;
    throw new Problem({ code: "Refused", message, remedy: "Nothing needs cancelling." });
  }

  const operation = { ...last, ...change };
  const hasEnded = operation.phase !== "running";
  if (hasEnded) operation.endedAt = new Date().toISOString();
  const [outcome, said] = outcomeOf(operation);
  const event = raiseEvent(cache, namespace, {
    ...eventOf(environment, operation),
    type: `environment/${outcome}`,
    summary: `${name} ${said}: ${operation.message}`,
  });
  const record = cache.operations.put(id, { ...history, recent: [operation, ...earlier] });
  const operations = hasEnded ? [record, event] : [record];
  return { operation, guards: [cache.operations.unchanged(id)], operations };
}

function outcomeOf({ phase, direction, resources }: OperationRecord): [type: string, said: string] {
  if (phase !== "succeeded") return ["failed", `did not come ${direction}`];
  return resources
    ? ["changed", `has been brought ${direction} in part`]
    : [direction, `is ${direction}`];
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
