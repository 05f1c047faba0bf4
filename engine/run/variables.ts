// The variables that are the same for every step of a run, and which definition of each wins.
import { isDeepStrictEqual } from "node:util";
import { formatLocation, Problem, throwIfAny } from "../../apis/problem.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { compareRanks } from "../../apis/variables/ranking.ts";
import { compileDefinitions, type Definitions } from "../compile/computed.ts";
import { Problems } from "../compile/problems.ts";
import { compileVariables, type Variables } from "../compile/value.ts";
import type { Inputs, VariableLayer } from "../job.ts";
import type { ModuleSet } from "../module/module-set.ts";
import type { Computer } from "./computer.ts";
import type { GlobalVariable } from "./scope.ts";

interface Candidate {
  layer: VariableLayer;
  variable: GlobalVariable;
}

const compiled = new WeakMap<ValueMap, Definitions>();

function sound<Result>(compile: (problems: Problems) => Result): Result {
  const problems = new Problems();
  const result = compile(problems);
  throwIfAny(problems.all);
  return result;
}

/** From weakest to strongest: the TaskBook's own, ClusterVariables and Variables. */
export function mergeVariables(
  own: Variables,
  inputs: Inputs,
  modules: ModuleSet,
  computer: Computer,
): Map<string, GlobalVariable> {
  const strongest = new Map<string, [Candidate, ...Candidate[]]>();
  const offer = (name: string, candidate: Candidate): void => {
    const rivals = strongest.get(name);
    const lead = rivals ? compareRanks(candidate.layer, rivals[0].layer) : 1;
    if (lead > 0) strongest.set(name, [candidate]);
    else if (lead === 0) rivals?.push(candidate);
  };
  for (const layer of inputs.variables) {
    const { spec } = layer;
    const definitions =
      compiled.get(spec.value) ?? sound((problems) => compileDefinitions(spec, modules, problems));
    compiled.set(spec.value, definitions);
    for (const [name, variable] of definitions.values) offer(name, { layer, variable });
    for (const [name, computed] of definitions.computed) {
      offer(name, { layer, variable: computer.variable(layer, name, computed) });
    }
  }

  const merged = new Map<string, GlobalVariable>(own);
  for (const [name, candidates] of strongest) merged.set(name, agreedBy(name, candidates));
  return merged;
}

export function overridesOf({ overrides }: Inputs): Variables {
  return sound((problems) => compileVariables(new Sourced(overrides), problems));
}

/** A tie matters only if the variable is read, and the values then differ. */
function agreedBy(name: string, [first, ...rivals]: [Candidate, ...Candidate[]]): GlobalVariable {
  if (rivals.length === 0) return first.variable;
  return {
    at: first.variable.at,
    evaluate: (scope) => {
      const value = first.variable.evaluate(scope);
      const rival = rivals.find((it) => !isDeepStrictEqual(it.variable.evaluate(scope), value));
      if (!rival) return value;
      throw new Problem({
        code: "Conflict",
        at: rival.variable.at,
        message: `the ${first.layer.kind}s ${cite(first)} and ${cite(rival)} give "${name}" different values`,
        remedy: 'Give one of them a higher "priority" or a narrower "target".',
      });
    },
  };
}

function cite({ layer, variable }: Candidate): string {
  return variable.at ? `"${layer.name}" (${formatLocation(variable.at)})` : `"${layer.name}"`;
}
