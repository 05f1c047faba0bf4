import { anyMap, anyValue, duration, fields, mapOf, wholeNumber } from "../schema/fields.ts";
import { writtenAs } from "../schema/form.ts";
import { defineKind } from "./kind.ts";
import { once, STEP_FIELDS, variableName } from "./step.ts";
import { TARGET } from "./target.ts";

/** What a computed value has besides its module. */
export const COMPUTED_FIELDS = {
  value: anyValue().optional().describe("A template over `result`. The default is its output."),
  refresh: duration().optional().describe("How long a node keeps the value. The default is 10m."),
  once: once("cluster")
    .optional()
    .describe("One node works it out for all: in a Run, or for good."),
  secret: STEP_FIELDS.secret,
  vars: STEP_FIELDS.vars,
  failedWhen: STEP_FIELDS.failedWhen,
  retry: STEP_FIELDS.retry,
  timeout: duration().optional().describe("A time limit. The default is 1m."),
};

const computation = writtenAs({ type: "step", role: "computation" }, anyMap());

export const VARIABLE_SPEC = fields({
  target: TARGET.optional().describe("The nodes that get them. The default is all."),
  priority: wholeNumber(-1_000_000, 1_000_000)
    .default(0)
    .describe("Decides between Variables whose targets are equally narrow; the higher wins."),
  values: mapOf(anyValue(), variableName()).optional().describe("Each may be a template."),
  computed: mapOf(computation, variableName())
    .optional()
    .describe("Each is a module that only reads, run on the node that needs the value."),
});

export const Variable = defineKind({
  name: "Variable",
  scope: "namespaced",
  summary: "Values for the templates of a namespace's TaskBooks.",
  example: `
    apiVersion: v1alpha
    kind: Variable
    metadata: { name: web }
    spec:
      target: { groups: [web] }
      values: { port: 8080, url: "http://{{ node.name }}:{{ port }}" }
      computed:
        kernel: { command: uname -r, refresh: 1h }
        machine_id: { read: /etc/machine-id }
        site_id: { command: openssl rand -hex 8, once: cluster }
  `,
  notes: [
    "A node is sent only the Variables that target it.",
    "Those for named nodes win over those for groups and selectors, which win over those for " +
      "all nodes. After that, `priority` decides. Reading a name on which the strongest " +
      "disagree is an error that names both.",
  ],
  spec: VARIABLE_SPEC,
});
