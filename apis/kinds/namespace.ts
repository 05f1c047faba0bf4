import { fields } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";

export const Namespace = defineKind({
  name: "Namespace",
  scope: "global",
  summary: "Keeps one team's objects apart from another's.",
  example: `
    apiVersion: v1alpha
    kind: Namespace
    metadata: { name: shop }
  `,
  notes: [
    "`default` and `system` always exist. Another can be deleted once its TaskBooks and " +
      "Variables are, and takes its Runs and Events with it.",
  ],
  spec: fields({}),
});
