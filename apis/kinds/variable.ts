import { anyMap, anyValue, duration, fields, mapOf, wholeNumber } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { STEP_FIELDS, variableName } from "./step.ts";
import { TARGET } from "./target.ts";

/** What a computed value has besides its module. */
export const COMPUTED_FIELDS = {
  value: anyValue().optional().describe("A template over `result`. The default is its output."),
  refresh: duration().optional().describe("How long a node keeps the value. The default is 10m."),
  vars: STEP_FIELDS.vars,
  failedWhen: STEP_FIELDS.failedWhen,
  retry: STEP_FIELDS.retry,
  timeout: duration().optional().describe("A time limit. The default is 1m."),
};

export const VARIABLE_SPEC = fields({
  target: TARGET.optional().describe("The nodes that get them. The default is all."),
  priority: wholeNumber(-1_000_000, 1_000_000)
    .default(0)
    .describe("Decides between Variables whose targets are equally narrow; the higher wins."),
  values: mapOf(anyValue(), variableName()).optional().describe("Each may be a template."),
  computed: mapOf(anyMap(), variableName())
    .optional()
    .describe("Each is a step that only reads, run on the node that needs the value."),
});

export const Variable = defineKind({
  name: "Variable",
  scope: "namespaced",
  summary: "Values for the templates of a namespace's TaskBooks.",
  spec: VARIABLE_SPEC,
});
