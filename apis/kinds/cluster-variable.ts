import { defineKind } from "./kind.ts";
import { VARIABLE_SPEC } from "./variable.ts";

export const ClusterVariable = defineKind({
  name: "ClusterVariable",
  scope: "global",
  summary: "Values for the namespaces that a ClusterVariablesBinding shows them to.",
  example: `
    apiVersion: v1alpha
    kind: ClusterVariable
    metadata: { name: site }
    spec:
      values: { domain: example.com, ntp_servers: [ntp1.example.com, ntp2.example.com] }
  `,
  notes: [
    "It has the spec of a Variable, and is weaker than any Variable. A TaskBook's own `vars` " +
      "are weaker still.",
  ],
  spec: VARIABLE_SPEC,
});
