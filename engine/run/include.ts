import { LIMITS } from "../../apis/limits.ts";
import { rootOf } from "../../apis/manifests/repository-includes.ts";
import { Problem, throwIfAny } from "../../apis/problem.ts";
import { isStandardPlace } from "../../apis/standard-taskbooks.ts";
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
import { constant, failing, type Scope } from "./scope.ts";
import type { RunState } from "./state.ts";
import type { Turn } from "./turn.ts";

/** Finds the file, gives it its params, and adds its handlers to the run's. */
export async function enterInclude(
  { library, globals, handlers, transcript }: RunState,
  { step, scope, place }: Turn<Include>,
): Promise<{ steps: Step[]; inside: Place }> {
  const { path, beside } = step.body;
  const name = await transcript.decide("include", () => whenReady(() => path.render(scope)));
  let found: string;
  try {
    found = scope.bookFiles.require(name, "steps", globals.reads, beside);
  } catch (error) {
    throw error instanceof Problem ? new Problem(placed(error.toData(), path.at)) : error;
  }
  // Its condition is all that ends the circle, and a plan cannot tell when it would.
  if (place.doubt !== undefined && place.includes.includes(found))
    throw new Unknowable(place.doubt);
  const includes = [...place.includes, found];
  if (includes.length > LIMITS.includeDepth) throw new Problem(includedTooDeep(step, includes));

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
  // A standard TaskBook has no files of its own, and takes those of whatever includes it.
  const root = isStandardPlace(found) ? undefined : rootOf(found);
  const frame = new Frame(scope.frame.parent, variables, { params, root });
  const lineage = extended(place.lineage, plainly(values));
  return {
    steps: file.steps,
    inside: handlers.roster.adopt(file, {
      ...place,
      frame,
      includes,
      lineage,
      path: place.path + found,
    }),
  };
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
