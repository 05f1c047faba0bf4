// Which roles the RoleBindings give to whom, and where.
import { Namespace } from "../../apis/kinds/namespace.ts";
import { RoleBinding, USER_ROLES, type UserRole } from "../../apis/kinds/role-binding.ts";
import { SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { specIn, type World } from "../state/world.ts";

/** No namespace has these names. */
export const CLUSTER = "";
export const SOMEWHERE = "*";

export interface Grant {
  role: UserRole;
  /** Or `CLUSTER`. In a need, `SOMEWHERE` is met by that role in any namespace. */
  namespace: string;
}

export type Need = Grant;

const grantsOfWorlds = new WeakMap<World, Map<string, Grant[]>>();

export function grantsOf(world: World, user: string): Grant[] {
  const byUser = grantsOfWorlds.get(world) ?? grantsByUser(world);
  grantsOfWorlds.set(world, byUser);
  return byUser.get(user) ?? [];
}

export function isMet(world: World, user: string, need: Need): boolean {
  return grantsOf(world, user).some(
    ({ role, namespace }) =>
      USER_ROLES.indexOf(role) >= USER_ROLES.indexOf(need.role) &&
      (namespace === CLUSTER || namespace === need.namespace || need.namespace === SOMEWHERE),
  );
}

/** Sorted. Undefined for a user who may read them all. */
export function readableNamespaces(world: World, user: string): string[] | undefined {
  const namespaces = new Set(grantsOf(world, user).map(({ namespace }) => namespace));
  return namespaces.has(CLUSTER) ? undefined : [...namespaces].sort();
}

export function describeNeed({ role, namespace }: Need): string {
  if (namespace === SOMEWHERE) return `the role ${role}`;
  if (namespace === CLUSTER) return `the role ${role} in the whole cluster`;
  return `the role ${role} in the namespace "${namespace}"`;
}

function grantsByUser(world: World): Map<string, Grant[]> {
  const byUser = new Map<string, Grant[]>();
  for (const { metadata: home } of world.list(Namespace)) {
    for (const binding of world.list(RoleBinding, home.name)) {
      const { role, users, clusterWide } = specIn(RoleBinding, binding);
      const namespace = clusterWide && home.name === SYSTEM_NAMESPACE ? CLUSTER : home.name;
      for (const user of users)
        byUser.set(user, [...(byUser.get(user) ?? []), { role, namespace }]);
    }
  }
  return byUser;
}
