import { because, fields, oneOrMany, wholeNumber } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";
import { selector } from "./target.ts";

export const NodeGroup = defineKind({
  name: "NodeGroup",
  scope: "global",
  summary: "Names a set of nodes.",
  example: `
    apiVersion: v1alpha
    kind: NodeGroup
    metadata: { name: web }
    spec: { selector: "role=web", nodes: [n7], maxDisrupted: 1 }
  `,
  notes: ["Give `selector`, `nodes`, or both for their union."],
  status: {
    members: "The names of its nodes.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof NodeGroupStatus, string>,
  spec: fields({
    selector: selector().optional().describe("Nodes whose labels match."),
    nodes: oneOrMany(objectName()).optional().describe("Nodes by name."),
    maxDisrupted: wholeNumber(1)
      .optional()
      .describe("The most of its nodes that all runs and repairs together may disrupt at once."),
  }).refine(
    (spec) => spec.selector !== undefined || spec.nodes !== undefined,
    because("it names no nodes", "Give a selector, a list of nodes, or both."),
  ),
});

export interface NodeGroupStatus {
  observedGeneration: number;
  members: string[];
}
