import { fields } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";

export const Namespace = defineKind({
  name: "Namespace",
  scope: "global",
  summary: "Keeps one team's objects apart from another's.",
  spec: fields({}),
});
