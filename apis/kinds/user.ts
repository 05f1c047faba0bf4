import { fields, flag, text } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";

export const User = defineKind({
  name: "User",
  scope: "global",
  summary: "An account for a person or a program. RoleBindings say what it may do.",
  example: `
    apiVersion: v1alpha
    kind: User
    metadata: { name: on-call }
    spec: { oidc: on-call@example.com }
  `,
  notes: [
    "It proves who it is with a certificate from `tend user certify`, a token from " +
      "`tend token create`, or a login at the provider that the Config names.",
    "Deleting it voids its certificates and tokens for good.",
  ],
  spec: fields({
    oidc: text()
      .optional()
      .describe("What the OpenID provider calls this user, in the claim that the Config names."),
    disabled: flag().default(false).describe("While true, all of its calls are refused."),
  }),
});
