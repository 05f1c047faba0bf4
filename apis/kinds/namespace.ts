import { fields, flag } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { TARGET } from "./target.ts";

export const Namespace = defineKind({
  name: "Namespace",
  scope: "global",
  summary: "Keeps one team's objects apart from another's.",
  example: `
    apiVersion: v1alpha
    kind: Namespace
    metadata: { name: shop }
    spec:
      nodes: { selector: team=shop }
  `,
  notes: [
    "Steps run as root, so whoever may write to a namespace is root on its `nodes`. To its " +
      "objects and templates, other nodes do not exist.",
    "`default` and `system` always exist. Another can be deleted once the objects " +
      "in it are, and takes its Runs and Events with it.",
  ],
  spec: fields({
    nodes: TARGET.optional().describe(
      "The nodes that it may use. The default is none, but all for `default` and `system`.",
    ),
    systemEvents: flag()
      .default(false)
      .describe("Whether its Triggers also see the Events of `system`, such as `node/dead`."),
  }),
});
