import type { Sourced } from "../../apis/values/source.ts";
import { textOf } from "../../apis/values/value.ts";
import { compileExpression, compileTemplate, type Expression } from "../template/index.ts";
import { compileCondition, type Condition } from "./condition.ts";
import type { Problems } from "./problems.ts";
import { compileValue, type Evaluator } from "./value.ts";

/** The parts of a Trigger that are worked out for an Event, outside any run. */
export interface CompiledTrigger {
  when: Condition | undefined;
  by: Expression | undefined;
  body: Evaluator | undefined;
}

export function compileTrigger(spec: Sourced, problems: Problems): CompiledTrigger {
  const by = spec.get("by");
  const grouping = textOf(by?.value);
  const compile = grouping?.startsWith("{{") ? compileTemplate : compileExpression;
  const body = spec.get("webhook")?.get("body");
  return {
    when: compileCondition(spec.get("when"), problems),
    by:
      grouping === undefined
        ? undefined
        : problems.attempt(by?.at, () => compile(grouping, { at: by?.at, isFile: false })),
    body: body && compileValue(body, problems),
  };
}
