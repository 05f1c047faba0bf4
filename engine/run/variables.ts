// The variables that are the same for every step of a run, and which definition of each wins.
import { isDeepStrictEqual } from "node:util";
import { formatLocation, Problem, throwIfAny } from "../../apis/problem.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { Problems } from "../compile/problems.ts";
import { compileVariables, type Variable, type Variables } from "../compile/value.ts";
import type { Inputs, VariableLayer } from "../job.ts";

interface Candidate {
  layer: VariableLayer;
  variable: Variable;
}

const compiled = new WeakMap<ValueMap, Variables>();

function compile(values: Sourced<ValueMap>): Variables {
  let variables = compiled.get(values.value);
  if (!variables) {
    const problems = new Problems();
    variables = compileVariables(values, problems);
    throwIfAny(problems.all);
    compiled.set(values.value, variables);
  }
  return variables;
}

/** From weakest to strongest: the TaskBook's own, Variables, and `--var`. */
export function mergeVariables(own: Variables, inputs: Inputs): Variables {
  const strongest = new Map<string, [Candidate, ...Candidate[]]>();
  for (const layer of inputs.variables) {
    for (const [name, variable] of compile(layer.values)) {
      const rivals = strongest.get(name);
      const lead = rivals ? compareStrength(layer, rivals[0].layer) : 1;
      if (lead > 0) strongest.set(name, [{ layer, variable }]);
      else if (lead === 0) rivals?.push({ layer, variable });
    }
  }

  const merged = new Map(own);
  for (const [name, candidates] of strongest) merged.set(name, agreedBy(name, candidates));
  for (const [name, variable] of compile(new Sourced(inputs.overrides))) merged.set(name, variable);
  return merged;
}

function compareStrength(a: VariableLayer, b: VariableLayer): number {
  return a.specificity - b.specificity || a.priority - b.priority;
}

/** A tie matters only if the variable is read, and the values then differ. */
function agreedBy(name: string, [first, ...rivals]: [Candidate, ...Candidate[]]): Variable {
  if (rivals.length === 0) return first.variable;
  return {
    at: first.variable.at,
    evaluate: (context) => {
      const value = first.variable.evaluate(context);
      const rival = rivals.find((it) => !isDeepStrictEqual(it.variable.evaluate(context), value));
      if (!rival) return value;
      throw new Problem({
        code: "Conflict",
        at: rival.variable.at,
        message: `the Variables ${cite(first)} and ${cite(rival)} give "${name}" different values`,
        remedy: 'Give one of them a higher "priority" or a narrower "target".',
      });
    },
  };
}

function cite({ layer, variable }: Candidate): string {
  return variable.at ? `"${layer.name}" (${formatLocation(variable.at)})` : `"${layer.name}"`;
}
