// What keeps an Environment from being brought up or down, and its objects from being deleted.
import { Environment, type Direction } from "../../apis/kinds/environment.ts";
import { Resource } from "../../apis/kinds/resource.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { Edit } from "../objects/edits.ts";
import { refusalOfField } from "../objects/field-refusal.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Tables } from "../state/tables.ts";
import { specIn, type World } from "../state/world.ts";
import { areTogether, layoutOf, memberOf, type Member } from "./layout.ts";
import { isAbsent, isUnderWay, lastOperationOn, phaseOf, phaseOfEnvironment } from "./phases.ts";

export interface Obstacle {
  reason: string;
  remedy: string;
}

export function obstacleTo(
  state: State,
  environment: ObjectRecord,
  direction: Direction,
  scope: readonly Member[],
): Obstacle | undefined {
  const busy = busyness(state.cache, environment);
  if (busy) return busy;
  return (direction === "up" ? againstUp : againstDown)(state, environment, scope);
}

function busyness(tables: Tables, environment: ObjectRecord): Obstacle | undefined {
  const last = lastOperationOn(tables, environment);
  if (last?.phase !== "running") return undefined;
  return {
    reason: `it is being brought ${last.direction}, since ${last.startedAt}`,
    remedy: `Wait for that, or end it with "tend env cancel ${environment.metadata.name}".`,
  };
}

function againstUp(
  state: State,
  environment: ObjectRecord,
  scope: readonly Member[],
): Obstacle | undefined {
  const { cache, world } = state;
  const { expires } = specIn(Environment, environment);
  if (expires && "at" in expires && expires.at <= Date.now()) {
    return { reason: "it has expired", remedy: 'Give it a later "expires", or none.' };
  }
  const layout = layoutOf(world, environment.metadata.namespace);
  for (const member of scope) {
    const lacking = layout.needsOf(member).find((need) => {
      if (areTogether(member, need)) return false;
      const isLeaving = phaseOfHome(state, need) === "destroying";
      return isLeaving || phaseOf(need, cache.provisions.get(need.id)) !== "up";
    });
    if (!lacking) continue;
    const home = lacking.spec.environment;
    return {
      reason: `${member.name} needs ${lacking.name} of the Environment "${home}", which is not up`,
      remedy: `Run "tend env up ${home}" first.`,
    };
  }
  return undefined;
}

function againstDown(
  state: State,
  environment: ObjectRecord,
  scope: readonly Member[],
): Obstacle | undefined {
  const { cache, world } = state;
  if (specIn(Environment, environment).protected) {
    return { reason: "it is protected", remedy: 'If that is meant, remove "protected" first.' };
  }
  const layout = layoutOf(world, environment.metadata.namespace);
  const going = new Set(scope);
  const homes = new Map<string, string | undefined>();
  const isInUse = (user: Member): boolean => {
    const { environment: name } = user.spec;
    if (!homes.has(name)) homes.set(name, phaseOfHome(state, user));
    const isThere = phaseOf(user, cache.provisions.get(user.id)) !== "down";
    return homes.get(name) === "provisioning" || (isThere && homes.get(name) !== "down");
  };
  for (const member of scope) {
    const user = layout.dependantsOf(member.name).find((it) => !going.has(it) && isInUse(it));
    if (!user) continue;
    const chain = `${user.name} -> ${member.name}`;
    const home = user.spec.environment;
    return areTogether(user, member)
      ? { reason: `${user.name} is not down, and needs ${member.name}`, remedy: "Name that too." }
      : {
          reason: `the Environment "${home}" depends on it (${chain})`,
          remedy: `Run "tend env down ${home}" first.`,
        };
  }
  return undefined;
}

function phaseOfHome({ cache, world }: State, { record, spec }: Member): string | undefined {
  const home = world.find(Environment, referenceTo(record).namespace, spec.environment);
  return home && phaseOfEnvironment(cache, world, home);
}

/** Why an object must stay. `remaining` is the world without all that is to be deleted. */
export function needOfEnvironments(
  tables: Tables,
  remaining: World,
  record: ObjectRecord,
): Obstacle | undefined {
  const { kind, namespace, name } = referenceTo(record);
  if (![Environment, Resource, TaskBook].some((it) => it.name === kind)) return undefined;
  const layout = layoutOf(remaining, namespace);
  if (kind === Environment.name) {
    const [member] = layout.membersOf(name);
    const remedy = `"tend env down ${name} --delete" deletes it with its Resources.`;
    return (
      busyness(tables, record) ??
      (member && { reason: `it holds the Resource "${member.name}"`, remedy })
    );
  }
  if (kind === TaskBook.name) {
    const user = [...layout.byName.values()].find(
      (it) => it.spec.destroy?.taskBook === name && wouldBeLeftBehind(tables, it),
    );
    const remedy = "Bring that down first, or give it another.";
    return user && { reason: `it is the "destroy" of the Resource "${user.name}"`, remedy };
  }

  const member = memberOf(record);
  const home = remaining.find(Environment, namespace, member.spec.environment);
  const busy = home && busyness(tables, home);
  if (busy) return { ...busy, reason: busy.reason.replace("it is", "its Environment is") };
  if (wouldBeLeftBehind(tables, member)) {
    const down = `tend env down ${member.spec.environment} --only ${name}`;
    return {
      reason: "it is not down, and what it stands for would be forgotten",
      remedy: `Run "${down}" first. To forget it all the same, remove its "destroy".`,
    };
  }
  const [user] = layout.dependantsOf(name);
  return (
    user && {
      reason: `the Resource "${user.name}" depends on it`,
      remedy: "Change or delete that first.",
    }
  );
}

function wouldBeLeftBehind({ provisions }: Tables, member: Member): boolean {
  const provision = provisions.get(member.id);
  if (isUnderWay(provision?.phase)) return true;
  return !isAbsent(member, provision) && member.spec.destroy !== undefined;
}

/** Its TaskBooks go by these names, so they would make a second one, and never find the first. */
export function refuseMovesWhileUp(tables: Tables, edits: readonly Edit[]): void {
  for (const { record, previous } of edits) {
    if (record.kind !== Resource.name || !previous) continue;
    const [now, before] = [memberOf(record), memberOf(previous)];
    const provision = tables.provisions.get(now.id);
    const isThere = provision?.run !== undefined && !isAbsent(before, provision);
    const field = now.spec.environment === before.spec.environment ? "alias" : "environment";
    if (!isThere || (field === "alias" && now.alias === before.alias)) continue;
    const remedy = `Run "tend env down ${before.spec.environment} --only ${now.name}" first.`;
    throw new Problem(refusalOfField(record, field, "it cannot change until it is down", remedy));
  }
}
