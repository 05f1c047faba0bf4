// Carries out the steps that touch nothing on the host.
import { variableName } from "../../apis/kinds/step.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import type { Value } from "../../apis/values/value.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import { namesAssignedBy } from "../compile/assigned-names.ts";
import type { Control, Single, Step } from "../compile/model.ts";
import type { Variable, Variables } from "../compile/value.ts";
import { refuseReserved } from "../compile/value.ts";
import type { NamedData } from "../journal/transcript.ts";
import { Unknowable } from "../module/overlay.ts";
import { LazyMap, OMIT, type Omit } from "../template/contract.ts";
import { toText } from "../template/index.ts";
import type { Assignments, Outcome } from "./outcome.ts";
import { constant, failing, type Scope } from "./scope.ts";
import type { RunState } from "./state.ts";

/** It changes nothing before its last read, so it can be used with `whenReady`. */
export function performControl(control: Control, scope: Scope, run: RunState): Outcome {
  switch (control.type) {
    case "set":
      return set(control, scope, run);
    case "loadVars": {
      const loaded = scope.bookFiles.variableFiles(control.path.render(scope), run.globals.reads);
      assignAll(control, { loaded }, scope, run);
      return { status: "unchanged", assignments: { loaded } };
    }
    case "stop":
      return { status: "unchanged", stops: control.isOn(scope) };
    case "assert": {
      const clause = control.that?.(scope);
      if (clause === undefined) return { status: "unchanged" };
      const said = control.message?.render(scope);
      const message = said
        ? `${said} (\`${clause}\` does not hold)`
        : `\`${clause}\` does not hold`;
      return { status: "failed", problem: refusal(message) };
    }
    case "fail":
      return { status: "failed", problem: refusal(control.message.render(scope)) };
    case "log": {
      const message = control.message(scope);
      return { status: "unchanged", log: message === OMIT ? "" : toText(message) };
    }
    case "output": {
      const outputs = control.values(scope);
      return {
        status: "unchanged",
        values: new Map([["outputs", outputs === OMIT ? null : outputs]]),
      };
    }
  }
}

/** All values are worked out before any name gets its own. */
function set(control: Control & { type: "set" }, scope: Scope, run: RunState): Outcome {
  let doubt: string | undefined;
  const assignments = { set: new Map() as NamedData };
  for (const [written, variable] of control.values) {
    const rendered = control.templatedNames.get(written)?.(scope);
    const name = rendered === undefined ? written : checkedName(rendered);
    try {
      assignments.set.set(name, variable.evaluate(scope));
    } catch (error) {
      if (!(error instanceof Unknowable)) throw error;
      doubt = error.message;
      assignments.set.set(name, error);
    }
  }
  assignAll(control, assignments, scope, run);
  if (doubt !== undefined) return { status: "unknown", note: doubt };
  return { status: "unchanged", assignments };
}

function checkedName(rendered: Value | Omit): string {
  const name = parseWith(variableName(), new Sourced(rendered === OMIT ? null : rendered), "set");
  refuseReserved(name);
  return name;
}

export function assignAll(
  body: Single,
  { set, loaded }: Assignments,
  scope: Scope,
  run: RunState,
): void {
  for (const [name, data] of set ?? []) {
    scope.assign(name, data instanceof Error ? failing(data) : constant(data));
  }
  if (body.type !== "loadVars" || loaded === undefined) return;
  const all = new Map(loaded.flatMap((path) => [...run.library.variables(path)]));
  for (const [name, variable] of body.as === undefined ? all : [[body.as, asMap(all)] as const]) {
    if (body.isLocal) run.globals.loaded?.set(name, variable);
    else scope.assign(name, variable);
  }
}

function asMap(variables: Variables): Variable {
  const evaluate: Variable["evaluate"] = (context) => {
    const map: ValueMap = new Map();
    for (const [name, variable] of variables) {
      const data = variable.evaluate(context);
      if (data !== OMIT && !(data instanceof LazyMap)) map.set(name, data);
    }
    return map;
  };
  return { evaluate, at: [...variables.values()][0]?.at };
}

/** A plan cannot tell whether this step would run, so nor what the names that it gives would hold. */
export function doubtAssignments(step: Step, scope: Scope, run: RunState, doubt: string): void {
  const unknown = failing(new Unknowable(doubt));
  for (const name of namesAssignedBy(step, run.library)) scope.assign(name, unknown);
}

function refusal(message: string): ProblemData {
  return { code: "StepFailed", message, remedy: "Put right what the TaskBook asks for here." };
}
