import { eventType } from "../events.ts";
import { anyValue, fields, text } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";

export const Event = defineKind({
  name: "Event",
  scope: "namespaced",
  summary: "Something that happened. It cannot be edited.",
  example: `
    apiVersion: v1alpha
    kind: Event
    metadata: { name: deploy-41 }
    spec: { type: shop/deployed, summary: Version 41 is live, data: { version: 41 } }
  `,
  notes: [
    "tend raises `run/succeeded` and `run/failed` in the Run's namespace. In `system` it " +
      "raises `node/joined`, `node/suspect`, `node/dead`, `node/left`, `node/degraded`, " +
      "`node/recovered` and `store/filling`.",
    "As a run ends, tend also raises one `step/changed` if any of its steps changed something, and " +
      "one `step/failed` if any failed, even if that was ignored. Their `data` has `run`, " +
      "`taskBook`, `nodes`, the `count` of such steps, and `steps`: the `name` and `nodes` of " +
      "as many as fit in 32 KiB. `node` is set if there is only one.",
    "Nodes raise `drift/repaired`, `drift/detected`, `drift/contested`, `drift/conflict` and " +
      "`drift/failed` in the TaskBook's namespace, and when it leaves them `prune/succeeded`, " +
      "`prune/failed` and `prune/orphaned`. Their `data` has `taskBook`, `at`, `count` and the " +
      "first 20 `resources`.",
    "The pages of [Repository](Repository.md), [Secret](Secret.md), [CronJob](CronJob.md), " +
      "[Beacon](Beacon.md) and [Trigger](Trigger.md) name the types that those raise.",
  ],
  spec: fields({
    type: eventType().describe("What happened, such as `node/dead`."),
    summary: text().default("").describe("The same, for people."),
    node: objectName().optional().describe("The node that it concerns."),
    data: anyValue().optional().describe("Any details."),
  }),
});
