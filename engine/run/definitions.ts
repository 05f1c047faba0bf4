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

type Test = (definition: Definition<unknown>) => boolean;

/** The strongest that `isUsable`. */
export function definitionOf<General>(
  name: string,
  innermost: Frame,
  { assigned, overrides, commons, loaded, locals, variables, reads }: Layers<General>,
  isUsable: Test = () => true,
): Definition<General> | undefined {
  const search = new Search<General>(name, innermost, isUsable);
  const own = search.ofSteps() ?? search.ofRun(assigned);
  if (own) return own;
  reads.add(`var:${name}`);
  return (
    search.ofRun(overrides) ??
    search.ofFrames("locals") ??
    search.ofFrames("roleVars") ??
    search.ofRun(commons?.vars) ??
    search.ofRun(loaded) ??
    search.ofRun(locals) ??
    search.ofRun(variables) ??
    search.ofFrames("defaults") ??
    search.ofRun(commons?.defaults)
  );
}

/** In no order. */
export function layersOf(all: Layers<unknown>): (ReadonlyMap<string, unknown> | undefined)[] {
  const { assigned, overrides, commons, loaded, locals, variables } = all;
  return [assigned, overrides, commons?.vars, commons?.defaults, loaded, locals, variables];
}

class Search<General> {
  private readonly name: string;
  private readonly innermost: Frame;
  private readonly isUsable: Test;

  constructor(name: string, innermost: Frame, isUsable: Test) {
    this.name = name;
    this.innermost = innermost;
    this.isUsable = isUsable;
  }

  ofSteps(): Definition<General> | undefined {
    for (let frame: Frame | undefined = this.innermost; frame; frame = frame.parent) {
      const found = this.consider(frame.get(this.name), frame, frame.extras.isRole);
      if (found) return found;
    }
    return undefined;
  }

  ofRun(
    layer: ReadonlyMap<string, General | Variable> | undefined,
  ): Definition<General> | undefined {
    return this.consider(layer?.get(this.name), undefined, undefined);
  }

  ofFrames(rank: "locals" | "roleVars" | "defaults"): Definition<General> | undefined {
    for (let frame: Frame | undefined = this.innermost; frame; frame = frame.parent) {
      // A role's value is in several layers, and must be told for one and the same.
      const home = rank === "locals" ? frame : undefined;
      const found = this.consider(frame.extras[rank]?.get(this.name), home, true);
      if (found) return found;
    }
    return undefined;
  }

  private consider(
    variable: General | Variable | undefined,
    frame: Frame | undefined,
    isReaders: boolean | undefined,
  ): Definition<General> | undefined {
    if (!variable) return undefined;
    const definition = { name: this.name, variable, frame, isReaders };
    return this.isUsable(definition) ? definition : undefined;
  }
}

export function isSame(a: Definition<unknown>, b: Definition<unknown>): boolean {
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
