import type { Settings, Step } from "../compile/model.ts";
import type { Surroundings } from "../module/host.ts";
import type { Scope } from "./scope.ts";

/** A step that has `env` or `runAs`, with the names that it sees. */
export interface Surrounder {
  step: Step;
  scope: Scope;
}

type Placed = Surrounder & { place: { surrounders: readonly Surrounder[] } };

/**
 * Those that a step is under, its own last. A group's are worked out anew for each step inside, so
 * that they may read what earlier ones have set.
 */
export function surroundersOf({ step, scope, place }: Placed): Surrounder[] {
  const outer = place.surrounders.map((it) => ({ ...it, scope: it.scope.afresh() }));
  return step.surrounds ? [...outer, { step, scope }] : outer;
}

export function renderSurroundings(surrounders: readonly Surrounder[]): Surroundings | undefined {
  if (surrounders.length === 0) return undefined;
  const found: Surroundings = { env: {} };
  for (const { step, scope } of surrounders) {
    const env = step.settings.renderOne("env", scope) as Settings["env"];
    const runAs = step.settings.renderOne("runAs", scope) as Settings["runAs"];
    found.env = { ...found.env, ...Object.fromEntries(env ?? []) };
    found.runAs = runAs ?? found.runAs;
  }
  return found;
}
