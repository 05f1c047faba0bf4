// Renders the entry points and endpoints of Environments. They see variables, and no host.
import { asProblem, Problem, throwIfAny } from "../apis/problem.ts";
import { Sourced } from "../apis/values/source.ts";
import type { ValueMap } from "../apis/values/value.ts";
import { Problems } from "./compile/problems.ts";
import { compileValue } from "./compile/value.ts";
import { hostlessContext } from "./hostless.ts";
import { compileTemplate, type Data } from "./template/index.ts";

const LONGEST_TEXT = 2000;

/** It has one of the two. */
export interface Rendering {
  text?: string;
  problem?: string;
}

export function renderDescriptions(texts: readonly string[], variables: ValueMap): Rendering[] {
  const evaluating = new Set<string>();
  const lookup = (name: string): Data | undefined => {
    const written = variables.get(name);
    if (written === undefined) return undefined;
    if (evaluating.has(name)) {
      const message = `the variable "${name}" is defined by itself`;
      throw new Problem({ code: "Template", message, remedy: "Give it a value." });
    }
    const problems = new Problems();
    const evaluate = compileValue(new Sourced(written), problems);
    throwIfAny(problems.all);
    evaluating.add(name);
    try {
      return evaluate(context);
    } finally {
      evaluating.delete(name);
    }
  };
  const context = hostlessContext(lookup, () => variables.keys());

  return texts.map((written) => {
    try {
      const text = compileTemplate(written, { at: undefined, isFile: false }).render(context);
      return text.length <= LONGEST_TEXT ? { text } : { problem: "its rendering is too long" };
    } catch (error) {
      return { problem: asProblem(error).message.slice(0, LONGEST_TEXT) };
    }
  });
}
