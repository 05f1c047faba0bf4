// Carries out the steps that touch nothing on the host.
import type { ProblemData } from "../../apis/problem.ts";
import { namesAssignedBy } from "../compile/assigned-names.ts";
import type { Control, Step } from "../compile/model.ts";
import type { Variables } from "../compile/value.ts";
import { Unknowable } from "../module/overlay.ts";
import { OMIT } from "../template/contract.ts";
import { toText } from "../template/index.ts";
import type { Outcome } from "./outcome.ts";
import { constant, failing, type Scope } from "./scope.ts";
import type { RunState } from "./state.ts";

/** It changes nothing before its last read, so it can be used with `whenReady`. */
export function performControl(control: Control, scope: Scope, run: RunState): Outcome {
  switch (control.type) {
    case "set":
      return set(control.values, scope);
    case "loadVars": {
      for (const [name, variable] of load(control, scope, run)) scope.assign(name, variable);
      return { status: "unchanged" };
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
  }
}

/** All values are worked out before any name gets its own. */
function set(values: Variables, scope: Scope): Outcome {
  let doubt: string | undefined;
  const assignments = [...values].map(([name, variable]) => {
    try {
      return { name, variable: constant(variable.evaluate(scope)) };
    } catch (error) {
      if (!(error instanceof Unknowable)) throw error;
      doubt = error.message;
      return { name, variable: failing(error) };
    }
  });
  for (const { name, variable } of assignments) scope.assign(name, variable);
  return doubt === undefined ? { status: "unchanged" } : { status: "unknown", note: doubt };
}

function load(control: Control & { type: "loadVars" }, scope: Scope, run: RunState): Variables {
  const { library, globals } = run;
  return library.variables(
    library.files.require(control.path.render(scope), "vars", globals.reads),
  );
}

/** A plan cannot tell whether this step would run, so nor what the names that it gives would hold. */
export function doubtAssignments(step: Step, scope: Scope, run: RunState, doubt: string): void {
  const unknown = failing(new Unknowable(doubt));
  for (const name of namesAssignedBy(step, run.library)) scope.assign(name, unknown);
}

function refusal(message: string): ProblemData {
  return { code: "StepFailed", message, remedy: "Put right what the TaskBook asks for here." };
}
