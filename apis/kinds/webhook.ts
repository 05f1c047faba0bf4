import { eventType } from "../events.ts";
import { fields, matching } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";

const field = matching(/^[^.]+(?:\.[^.]+)*$/, "a field's path", "Write it like alerts.0.host.");

export const Webhook = defineKind({
  name: "Webhook",
  scope: "namespaced",
  summary: "Lets another system raise one type of Event over HTTP.",
  example: `
    apiVersion: v1alpha
    kind: Webhook
    metadata: { name: ci }
    spec: { secret: ci-hook, event: ci/finished, summaryFrom: build.title }
  `,
  notes: [
    "Every control peer takes `POST /hooks/events/NAMESPACE/NAME` on its HTTP port. The JSON " +
      "that is sent becomes the Event's `data`, and the Event has the Webhook's labels.",
  ],
  spec: fields({
    secret: objectName().describe("The Secret whose key `token` a sender must prove it knows."),
    event: eventType().describe("The type of its Events."),
    nodeFrom: field.optional().describe("The field of the JSON that names the Event's node."),
    summaryFrom: field.optional().describe("The field of the JSON that is the Event's summary."),
  }),
});
