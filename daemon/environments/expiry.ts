import { randomBytes } from "node:crypto";
import { Environment } from "../../apis/kinds/environment.ts";
import { referenceTo } from "../../apis/object.ts";
import { hasCode } from "../../apis/problem.ts";
import { holdOf } from "../runs/hold.ts";
import { ONLY } from "../state/cache.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import type { Transaction } from "../store/store.ts";
import { begin } from "./operations.ts";
import { phaseOfEnvironment } from "./phases.ts";

export interface Expiry {
  /** On the wall clock. */
  at?: number;
  /** Begins to bring it down, or notes when its time began. */
  write?: Transaction;
  hindrance?: string;
}

export function expiryOf(state: State, environment: ObjectRecord): Expiry {
  const { cache, world } = state;
  const { expires } = specIn(Environment, environment);
  const id = objectId(referenceTo(environment));
  const history = cache.operations.get(id);
  if (phaseOfEnvironment(cache, world, environment) === "down") return {};
  const ms = expires && "afterMs" in expires ? expires.afterMs : undefined;
  // A duration that is new counts from now, or an edit could bring it down at once.
  if (history && history.life?.ms !== ms) {
    const life = ms === undefined ? undefined : { ms, since: new Date().toISOString() };
    const operations = [cache.operations.put(id, { ...history, life })];
    return { write: { guards: [cache.operations.unchanged(id)], operations } };
  }
  if (!expires) return {};

  const { recent: [last] = [], lastUpAt = "", life } = history ?? {};
  const since = Math.max(Date.parse(lastUpAt), Date.parse(life?.since ?? ""));
  const at = "at" in expires ? expires.at : since + expires.afterMs;
  if (Number.isNaN(at)) return {};
  if (at > Date.now() || last?.phase === "running") return { at };

  // A destroy that has failed is for an operator to look at, not to be tried for ever.
  const hasFailed =
    last?.direction === "down" && last.phase === "failed" && Date.parse(last.endedAt ?? "") >= at;
  const hindrance = hasFailed ? `bringing it down failed: ${last.message}` : holdOf(cache)?.message;
  if (hindrance !== undefined) return { at, hindrance };
  try {
    const wish = { id: randomBytes(4).toString("hex"), direction: "down" } as const;
    const { guards, operations } = begin(state, environment, wish);
    // Operators' operations are change sets, so this fails if a dependant has begun to come up.
    return { at, write: { guards: [...guards, cache.head.unchanged(ONLY)], operations } };
  } catch (error) {
    if (!hasCode(error, "Refused")) throw error;
    return { at, hindrance: error.message };
  }
}
