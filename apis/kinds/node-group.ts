import { because, fields, oneOrMany } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";
import { selector } from "./target.ts";

export const NodeGroup = defineKind({
  name: "NodeGroup",
  scope: "global",
  summary: "Names a set of nodes.",
  spec: fields({
    selector: selector().optional().describe("Nodes whose labels match."),
    nodes: oneOrMany(objectName()).optional().describe("Nodes by name."),
  }).refine(
    (spec) => spec.selector !== undefined || spec.nodes !== undefined,
    because("it names no nodes", "Give a selector, a list of nodes, or both."),
  ),
});

export interface NodeGroupStatus {
  observedGeneration: number;
  members: string[];
}
