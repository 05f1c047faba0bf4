// Which definitions a name has for a step, and in which order they win.
import { LIMITS } from "../../apis/limits.ts";
import { Problem } from "../../apis/problem.ts";
import type { Variable, Variables } from "../compile/value.ts";
import type { Read } from "../job.ts";
import type { Frame } from "./frame.ts";
import type { Commons } from "./roles/commons.ts";

type Placed = Pick<Variable, "at">;

/** The variables of the whole run. */
export interface Layers<General> {
  /** The TaskBook's `vars`, ClusterVariables and Variables. */
  variables: ReadonlyMap<string, General>;
  /** From `--var`. */
  overrides?: Variables;
  /** The TaskBook's own. */
  locals?: Variables;
  /** Those that `loadVars` has added to them. */
  loaded?: Map<string, Variable>;
  /** What roles show to the whole TaskBook. */
  commons?: Commons;
  /** By `register`, `set` and `loadVars`. */
  assigned: Map<string, Variable>;
  reads: Set<Read>;
}

export interface Definition<General = Placed> {
  name: string;
  variable: General | Variable;
  /** Undefined for one of the whole run. */
  frame: Frame | undefined;
  /** Whether it is worked out as its reader sees things, though it has a frame. */
  isReaders?: boolean;
}

/** Strongest first. */
export function* definitionsOf<General>(
  name: string,
  innermost: Frame,
  { assigned, overrides, commons, loaded, locals, variables, reads }: Layers<General>,
): Generator<Definition<General>> {
  for (let frame: Frame | undefined = innermost; frame; frame = frame.parent) {
    const variable = frame.get(name);
    if (variable) yield { name, variable, frame, isReaders: frame.extras.isRole };
  }
  yield* ofRun<General>(name, [assigned]);
  reads.add(`var:${name}`);
  yield* ofRun<General>(name, [overrides]);
  yield* ofFrames(name, innermost, "locals");
  yield* ofFrames(name, innermost, "roleVars");
  yield* ofRun<General>(name, [commons?.vars, loaded, locals, variables]);
  yield* ofFrames(name, innermost, "defaults");
  yield* ofRun<General>(name, [commons?.defaults]);
}

/** In no order. */
export function layersOf(all: Layers<unknown>): (ReadonlyMap<string, unknown> | undefined)[] {
  const { assigned, overrides, commons, loaded, locals, variables } = all;
  return [assigned, overrides, commons?.vars, commons?.defaults, loaded, locals, variables];
}

function* ofRun<General>(
  name: string,
  layers: (ReadonlyMap<string, General | Variable> | undefined)[],
): Generator<Definition<General>> {
  for (const layer of layers) {
    const variable = layer?.get(name);
    if (variable) yield { name, variable, frame: undefined };
  }
}

function* ofFrames(
  name: string,
  innermost: Frame,
  rank: "locals" | "roleVars" | "defaults",
): Generator<Definition<never>> {
  for (let frame: Frame | undefined = innermost; frame; frame = frame.parent) {
    const variable = frame.extras[rank]?.get(name);
    // A role's value is in several layers, and must be told for one and the same.
    if (variable)
      yield { name, variable, frame: rank === "locals" ? frame : undefined, isReaders: true };
  }
}

export function isSame(a: Definition, b: Definition): boolean {
  return a.variable === b.variable && a.frame === b.frame;
}

export function circle(
  code: "Template" | "Undefined",
  chain: Definition[],
  last: Definition,
): Problem {
  const names = [...chain, last].map(({ name }) => name);
  return new Problem({
    code,
    at: last.variable.at,
    message: `"${last.name}" is defined by itself: ${names.join(" -> ")}`,
    remedy: "Give one of these variables a value that does not use the others.",
  });
}

export function tooDeep({ variable }: Definition): Problem {
  return new Problem({
    code: "LimitExceeded",
    at: variable.at,
    message: `variables are built from one another more than ${LIMITS.nestingDepth} deep`,
    remedy: "Shorten the chain.",
  });
}
