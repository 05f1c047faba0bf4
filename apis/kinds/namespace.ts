import { fields, flag } from "../schema/fields.ts";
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
    "`default` and `system` always exist. Another can be deleted once the objects " +
      "in it are, and takes its Runs and Events with it.",
  ],
  spec: fields({
    systemEvents: flag()
      .default(false)
      .describe("Whether its Triggers also see the Events of `system`, such as `node/dead`."),
  }),
});
