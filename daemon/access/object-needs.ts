// The role that it takes to read or write each kind of object.
import type { Object$ } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { transportOf } from "../../apis/git-names.ts";
import { Domain } from "../../apis/kinds/domain.ts";
import { SYSTEM_NAMESPACE, type Reference } from "../../apis/object.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { textOf, type ValueMap } from "../../apis/values/value.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import { Repository } from "../../apis/kinds/repository.ts";
import { Secret } from "../../apis/kinds/secret.ts";
import { Trigger } from "../../apis/kinds/trigger.ts";
import { resolveReference, type Query } from "../objects/reading.ts";
import { specIn, type World } from "../state/world.ts";
import { CLUSTER, SOMEWHERE, type Need } from "./roles.ts";

/** Whoever works in any namespace has to know where. */
const SEEN_BY_ALL = ["Node", "NodeGroup", "Namespace", "Zone", "Region"];
const GLOBAL_VALUES = ["ClusterVariable", "ClusterVariablesBinding"];
const CLUSTER_ADMIN: Need = { role: "admin", namespace: CLUSTER };

type Stricter = (spec: ValueMap, namespace: string) => Need | undefined;

/** An operator writes all else in a namespace. These give access, or have control peers call out. */
const STRICTER: Partial<Record<string, Stricter>> = {
  RoleBinding: (_, namespace) =>
    namespace === SYSTEM_NAMESPACE ? CLUSTER_ADMIN : { role: "admin", namespace },
  Repository: (spec, namespace) =>
    takesClusterAdmin(spec) ? CLUSTER_ADMIN : { role: "admin", namespace },
  Trigger: (spec, namespace) => (spec.get("webhook") ? { role: "admin", namespace } : undefined),
  Secret: (spec, namespace) => (spec.get("vault") ? { role: "admin", namespace } : undefined),
  Environment: adminIfPolled,
  Resource: adminIfPolled,
};

function adminIfPolled(spec: ValueMap, namespace: string): Need | undefined {
  const endpoints = spec.get("statusEndpoints");
  return Array.isArray(endpoints) && endpoints.length > 0
    ? { role: "admin", namespace }
    : undefined;
}

export function isLocal(repositorySpec: ValueMap): boolean {
  return transportOf(textOf(repositorySpec.get("url")) ?? "") === "file";
}

export function takesClusterAdmin(repositorySpec: ValueMap): boolean {
  return isLocal(repositorySpec) || Boolean(repositorySpec.get("allow"));
}

export function toRead(
  query: Partial<Query & Reference> & Pick<Query, "kind" | "namespace">,
  world: World,
): Need[] {
  const { kind, namespace } = resolveReference({ ...query, name: "" });
  if (SEEN_BY_ALL.includes(kind)) return [{ role: "viewer", namespace: SOMEWHERE }];
  const domain = kind === Domain.name && world.find(Domain, "", query.name ?? "");
  if (domain) return [{ role: "viewer", namespace: specIn(Domain, domain).namespace }];
  if (!query.allNamespaces) return [{ role: "viewer", namespace }];
  const isNarrowed = query.onlyReadable && namespace !== CLUSTER;
  return [{ role: "viewer", namespace: isNarrowed ? SOMEWHERE : CLUSTER }];
}

/** Both what is given and what it would replace count. */
export function toWrite(world: World, objects: readonly (Object$ | undefined)[]): Need[] {
  return objects.flatMap((object) => {
    const reference = referenceIn(object);
    return [needOf(reference, object?.spec ?? ""), ...toDelete(world, [reference])];
  });
}

export function toDelete(world: World, references: readonly Reference[]): Need[] {
  return references.map(resolveReference).map((reference) => {
    const stored = world.find(kindNamed(reference.kind), reference.namespace, reference.name);
    const { kind, namespace, name } = reference;
    if (kind === Secret.name && steeringSecrets(world, namespace).includes(name)) {
      return { role: "admin", namespace };
    }
    return needOf(reference, stored?.body.spec ?? "");
  });
}

/** Approving a Repository's commit, or planning one, acts wherever that Repository reaches. */
export function toSteer(world: World, given: Omit<Reference, "kind">): Need[] {
  const { kind, namespace, name } = resolveReference({ ...given, kind: "Repository" });
  const stored = world.find(kindNamed(kind), namespace, name);
  const isWidened = decodeMap(stored?.body.spec ?? "").get("allow");
  return [isWidened ? CLUSTER_ADMIN : { role: "operator", namespace }];
}

export function referenceIn(object: Object$ | undefined): Reference {
  const { namespace = "", name = "" } = object?.metadata ?? {};
  return resolveReference({ kind: object?.kind ?? "", namespace, name });
}

/** These say where control peers make requests to, or whom they trust there. */
function steeringSecrets(world: World, namespace: string): (string | undefined)[] {
  return [
    ...world.list(Repository, namespace).map((it) => specIn(Repository, it).secret),
    ...world.list(Trigger, namespace).map((it) => specIn(Trigger, it).webhook?.secret),
    ...world.list(Secret, namespace).map((it) => specIn(Secret, it).vault?.secret),
  ];
}

function needOf({ kind, namespace }: Reference, spec: string): Need {
  if (GLOBAL_VALUES.includes(kind)) return { role: "operator", namespace: CLUSTER };
  if (namespace === "") return CLUSTER_ADMIN;
  return STRICTER[kind]?.(decodeMap(spec), namespace) ?? { role: "operator", namespace };
}
