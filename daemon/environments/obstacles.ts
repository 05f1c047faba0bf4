// What keeps an Environment from being brought up or down.
import { Environment, type Direction } from "../../apis/kinds/environment.ts";
import { referenceTo } from "../../apis/object.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Tables } from "../state/tables.ts";
import { specIn } from "../state/world.ts";
import { areTogether, layoutOf, type Member } from "./layout.ts";
import { lastOperationOn, phaseOf, phaseOfEnvironment } from "./phases.ts";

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

export function busyness(
  tables: Tables,
  environment: ObjectRecord,
  subject = "it",
): Obstacle | undefined {
  const last = lastOperationOn(tables, environment);
  if (last?.phase !== "running") return undefined;
  return {
    reason: `${subject} is being brought ${last.direction}, since ${last.startedAt}`,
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
