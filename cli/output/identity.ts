import type { Identity } from "../../client/users.ts";

const PROOFS: Partial<Record<string, string>> = { oidc: "login" };

export function formatIdentity({ user, via, expiresAt, grants }: Identity): string[] {
  const roles = grants.map(
    ({ role, namespace }) => `  ${role} in ${namespace === "" ? "the whole cluster" : namespace}`,
  );
  return [
    `${user}, by a ${PROOFS[via] ?? via} that expires at ${expiresAt}`,
    ...(roles.length > 0 ? roles : ["  no role: ask an administrator for a RoleBinding"]),
  ];
}
