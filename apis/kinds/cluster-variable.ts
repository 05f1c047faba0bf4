import { defineKind } from "./kind.ts";
import { VARIABLE_SPEC } from "./variable.ts";

export const ClusterVariable = defineKind({
  name: "ClusterVariable",
  scope: "global",
  summary: "Values for the namespaces that a ClusterVariablesBinding shows them to.",
  spec: VARIABLE_SPEC,
});
