import { fields, flag, oneOf, oneOrMany } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";

/** Each may do all that those before it may. */
export const USER_ROLES = ["viewer", "operator", "admin"] as const;
export type UserRole = (typeof USER_ROLES)[number];

export const RoleBinding = defineKind({
  name: "RoleBinding",
  scope: "namespaced",
  summary: "Gives Users a role in its namespace, or in the whole cluster.",
  example: `
    apiVersion: v1alpha
    kind: RoleBinding
    metadata: { name: deployers }
    spec: { role: operator, users: [ci, on-call] }
  `,
  notes: [
    "A User without one may do nothing. A change binds calls that are already open too.",
    "A change that would leave the cluster without an administrator is refused.",
  ],
  spec: fields({
    role: oneOf(...USER_ROLES).describe(
      "A `viewer` reads, an `operator` also writes and runs, and an `admin` also gives access.",
    ),
    users: oneOrMany(objectName()).describe("The Users that have it."),
    clusterWide: flag()
      .default(false)
      .describe("Whether it holds everywhere. Such a binding belongs in the namespace `system`."),
  }),
});
