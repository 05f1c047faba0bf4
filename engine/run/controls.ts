// Carries out the steps that touch nothing on the host.
import type { ProblemData } from "../../apis/problem.ts";
import { namesAssignedBy } from "../compile/assigned-names.ts";
import type { Control, Step } from "../compile/model.ts";
import type { Variables } from "../compile/value.ts";
import type { NamedData } from "../journal/transcript.ts";
import { Unknowable } from "../module/overlay.ts";
import { OMIT } from "../template/contract.ts";
import { toText } from "../template/index.ts";
import type { Assignments, Outcome } from "./outcome.ts";
import { constant, failing, type Scope } from "./scope.ts";
import type { RunState } from "./state.ts";

/** It changes nothing before its last read, so it can be used with `whenReady`. */
export function performControl(control: Control, scope: Scope, run: RunState): Outcome {
  switch (control.type) {
    case "set":
      return set(control.values, scope, run);
    case "loadVars": {
      const loaded = scope.bookFiles.require(control.path.render(scope), "vars", run.globals.reads);
      assignAll({ loaded }, scope, run);
      return { status: "unchanged", assignments: { loaded } };
    }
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
function set(values: Variables, scope: Scope, run: RunState): Outcome {
  let doubt: string | undefined;
  const assignments = { set: new Map() as NamedData };
  for (const [name, variable] of values) {
    try {
      assignments.set.set(name, variable.evaluate(scope));
    } catch (error) {
      if (!(error instanceof Unknowable)) throw error;
      doubt = error.message;
      assignments.set.set(name, error);
    }
  }
  assignAll(assignments, scope, run);
  if (doubt !== undefined) return { status: "unknown", note: doubt };
  return { status: "unchanged", assignments };
}

export function assignAll({ set, loaded }: Assignments, scope: Scope, run: RunState): void {
  for (const [name, data] of set ?? []) {
    scope.assign(name, data instanceof Error ? failing(data) : constant(data));
  }
  if (loaded === undefined) return;
  for (const [name, variable] of run.library.variables(loaded)) scope.assign(name, variable);
}

/** A plan cannot tell whether this step would run, so nor what the names that it gives would hold. */
export function doubtAssignments(step: Step, scope: Scope, run: RunState, doubt: string): void {
  const unknown = failing(new Unknowable(doubt));
  for (const name of namesAssignedBy(step, run.library)) scope.assign(name, unknown);
}

function refusal(message: string): ProblemData {
  return { code: "StepFailed", message, remedy: "Put right what the TaskBook asks for here." };
}
