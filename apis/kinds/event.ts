import { anyValue, fields, matching, text } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";

export const Event = defineKind({
  name: "Event",
  scope: "namespaced",
  summary: "Something that happened. It cannot be edited.",
  spec: fields({
    type: matching(/^[\w.-]+(?:\/[\w.-]+)*$/, "an event type", "Write it like node/dead."),
    summary: text().default(""),
    node: objectName().optional(),
    data: anyValue().optional(),
  }),
});
