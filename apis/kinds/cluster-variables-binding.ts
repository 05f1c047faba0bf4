import { fields, oneOrMany } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";

export const ClusterVariablesBinding = defineKind({
  name: "ClusterVariablesBinding",
  scope: "global",
  summary: "Lets namespaces see ClusterVariables. Without one, a namespace sees none.",
  example: `
    apiVersion: v1alpha
    kind: ClusterVariablesBinding
    metadata: { name: site }
    spec: { variables: [site], namespaces: [default, shop] }
  `,
  spec: fields({
    variables: oneOrMany(objectName()).describe("ClusterVariables by name."),
    namespaces: oneOrMany(objectName()).describe("The namespaces whose TaskBooks may read them."),
  }),
});
