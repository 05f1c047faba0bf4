// The rules for Users and RoleBindings, which keep someone able to administer the cluster.
import { RoleBinding } from "../../apis/kinds/role-binding.ts";
import { User } from "../../apis/kinds/user.ts";
import { SYSTEM_NAMESPACE, type TendObject } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { editOf, type Edit } from "../objects/edits.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";
import { CLUSTER, isMet } from "./roles.ts";

/** The User that a cluster starts with, and the name of its RoleBinding. */
export const ADMIN = "admin";
export const ACCESS_KINDS = [User.name, RoleBinding.name];

/** Given a world, they take the place of their namesakes there. */
export function administratorRecords(world?: World): ObjectRecord[] {
  const metadata = { name: ADMIN, labels: {}, annotations: {} };
  const [user, binding] = [
    world?.find(User, "", ADMIN),
    world?.find(RoleBinding, SYSTEM_NAMESPACE, ADMIN),
  ];
  const before = binding && specIn(RoleBinding, binding);
  const others = before?.role === "admin" && before.clusterWide ? before.users : [];
  const spec = { role: "admin", users: [...new Set([ADMIN, ...others])], clusterWide: true };
  const account: TendObject = { kind: User.name, metadata, spec: new Map() };
  const grant: TendObject = {
    kind: RoleBinding.name,
    metadata: { ...metadata, namespace: SYSTEM_NAMESPACE },
    spec: mapFromPlain(spec),
  };
  const isEnabled = user !== undefined && !specIn(User, user).disabled;
  return [isEnabled ? user : editOf(account, user).record, editOf(grant, binding).record];
}

export function isAdministrator(world: World, user: ObjectRecord): boolean {
  const need = { role: "admin", namespace: CLUSTER } as const;
  return !specIn(User, user).disabled && isMet(world, user.metadata.name, need);
}

export function lacksAdministrator(world: World): ProblemData | undefined {
  if (world.list(User).some((user) => isAdministrator(world, user))) return undefined;
  return {
    code: "Refused",
    message: "that would leave the cluster without an administrator",
    remedy: 'First give another User the role admin, with "clusterWide: true".',
  };
}

export function keepsAnAdministrator({ action }: Edit, world: World): ProblemData | undefined {
  return action === "configured" ? lacksAdministrator(world) : undefined;
}

export function isWideOnlyInSystem({ record }: Edit): ProblemData | undefined {
  const isAtHome = record.metadata.namespace === SYSTEM_NAMESPACE;
  if (isAtHome || !specIn(RoleBinding, record).clusterWide) return undefined;
  const message = 'a RoleBinding with "clusterWide" belongs in the namespace "system"';
  return { code: "InvalidValue", message, remedy: 'Give it "namespace: system".' };
}

export function hasItsOwnLogin({ record }: Edit, world: World): ProblemData | undefined {
  const { oidc } = specIn(User, record);
  const isRival = (other: ObjectRecord): boolean =>
    other.metadata.name !== record.metadata.name && specIn(User, other).oidc === oidc;
  const rival = oidc === undefined ? undefined : world.list(User).find(isRival);
  if (!rival) return undefined;
  const message = `the User "${rival.metadata.name}" has the same "oidc"`;
  return { code: "InvalidValue", message, remedy: "Keep it in one of the two." };
}
