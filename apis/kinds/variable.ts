import { anyValue, fields, mapOf, wholeNumber } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { variableName } from "./step.ts";
import { TARGET } from "./target.ts";

export const Variable = defineKind({
  name: "Variable",
  scope: "namespaced",
  summary: "Values for the templates of a namespace's TaskBooks.",
  spec: fields({
    target: TARGET.optional().describe("The nodes that get them. The default is all."),
    priority: wholeNumber(-1_000_000, 1_000_000)
      .default(0)
      .describe("Decides between Variables whose targets are equally narrow; the higher wins."),
    values: mapOf(anyValue(), variableName()).optional().describe("Each may be a template."),
  }),
});
