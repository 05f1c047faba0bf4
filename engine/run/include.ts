import { LIMITS } from "../../apis/limits.ts";
import { outlookWithin } from "../../apis/manifests/places.ts";
import { Problem, throwIfAny, type Location } from "../../apis/problem.ts";
import { includedTooDeep, isGiven, missingParams } from "../compile/includes.ts";
import type { Include, Step } from "../compile/model.ts";
import { placed } from "../compile/problems.ts";
import type { Variable } from "../compile/value.ts";
import { Unknowable } from "../module/overlay.ts";
import { whenReady } from "../not-yet.ts";
import { LazyMap, OMIT, type Data } from "../template/contract.ts";
import { Frame } from "./frame.ts";
import { cannotBeRendered } from "./label.ts";
import { extended } from "./lineage.ts";
import type { Place } from "./place.ts";
import { announceRoles } from "./roles/announce.ts";
import { constant, failing, type Scope } from "./scope.ts";
import type { RunState } from "./state.ts";
import type { Turn } from "./turn.ts";

export interface Inclusion {
  steps: Step[];
  inside: Place;
}

/** Finds the file, gives it its params, and adds its handlers to the run's. */
export async function enterInclude(run: RunState, turn: Turn<Include>): Promise<Inclusion> {
  const { library, globals, handlers, transcript } = run;
  const { step, scope, place } = turn;
  const { path } = step.body;
  const name = await transcript.decide("include", () => whenReady(() => path.render(scope)));
  const found = located(path.at, () => scope.bookFiles.require(name, "steps", globals.reads));
  const includes = includesWith(found, turn);

  const file = library.included(found);
  const names = [...step.vars.keys()];
  const values = await transcript.decideValues("params", () =>
    whenReady(() => new Map(names.map((it) => [it, valueNow(it, scope)]))),
  );
  const { defaults = new Map<string, Variable>(), required = [] } = file.params ?? {};
  const params = new Set([...defaults.keys(), ...required]);
  const hasValue = (param: string): boolean => isGiven(step, param) && values.get(param) !== OMIT;
  throwIfAny(missingParams(step, file, hasValue));

  const variables = new Map(defaults);
  for (const [given, value] of values) {
    if (params.has(given) && !hasValue(given)) continue;
    variables.set(given, value instanceof Error ? failing(value) : constant(value));
  }
  const outlook = outlookWithin(found, scope.bookFiles.outlook);
  const frame = new Frame(scope.frame.parent, variables, { params, locals: step.locals, outlook });
  const lineage = extended(place.lineage, plainly(values));
  const own = { ...place, frame, includes, lineage, path: place.path + found };
  const inside = handlers.roster.adopt(file, own);
  announceRoles(run, file.steps, inside);
  return { steps: file.steps, inside };
}

export function located<Found>(at: Location | undefined, find: () => Found): Found {
  try {
    return find();
  } catch (error) {
    throw error instanceof Problem ? new Problem(placed(error.toData(), at)) : error;
  }
}

/** The included files that lead to the steps of this one. */
export function includesWith(found: string, { step, place }: Turn): string[] {
  // Its condition is all that ends the circle, and a plan cannot tell when it would.
  if (place.doubt !== undefined && place.includes.includes(found))
    throw new Unknowable(place.doubt);
  const includes = [...place.includes, found];
  if (includes.length > LIMITS.includeDepth) throw new Problem(includedTooDeep(step, includes));
  return includes;
}

/** What is given is worked out at once, so that the included steps cannot alter what it means. */
function valueNow(name: string, scope: Scope): Data | Error {
  try {
    return scope.lookup(name) ?? null;
  } catch (error) {
    if (cannotBeRendered(error)) return error;
    throw error;
  }
}

function plainly(values: ReadonlyMap<string, Data | Error>): unknown {
  return [...values].map(([name, value]) => {
    const isValue = value !== OMIT && !(value instanceof Error) && !(value instanceof LazyMap);
    return [name, isValue ? value : null];
  });
}
