import { because, fields, flag, oneOrMany, parsedText } from "../schema/fields.ts";
import type { Infer, Schema } from "../schema/fields.ts";
import { readSelector, SELECTOR_REMEDY, type Selector } from "../selector.ts";
import type { ValueMap } from "../values/value.ts";
import { objectName } from "./metadata.ts";

export function selector(): Schema<Selector> {
  return parsedText("a label selector", SELECTOR_REMEDY, readSelector);
}

/** Names nodes. Several fields mean their union. */
export const TARGET = fields({
  all: flag().optional().describe("Every node."),
  nodes: oneOrMany(objectName()).optional().describe("Nodes by name."),
  groups: oneOrMany(objectName()).optional().describe("The members of these NodeGroups."),
  selector: selector().optional().describe("Nodes whose labels match."),
}).refine(
  (target) => Object.keys(target).length > 0,
  because("it names no nodes", "Give one of all, nodes, groups and selector."),
);

export type Target = Infer<typeof TARGET>;

/** From a spec that has been validated, without the cost of reading the rest of it. */
export function targetIn(spec: ValueMap): Target | undefined {
  return TARGET.optional().parse(spec.get("target") ?? undefined);
}
