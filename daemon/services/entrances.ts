// Where a Service or a Function answers.
import { Domain } from "../../apis/kinds/domain.ts";
import { FunctionKind, isOfFunction } from "../../apis/kinds/function.ts";
import { Service } from "../../apis/kinds/service.ts";
import type { ServingSpec } from "../../apis/kinds/serving.ts";
import { DEFAULT_NAMESPACE, referenceTo } from "../../apis/object.ts";
import { NO_NAME, type Entrance } from "../ingress/orders.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn, type World } from "../state/world.ts";

/** Without a Domain, it is at each of its namespace's. */
export type NamedEntrance = Omit<Entrance, "host"> & { domain?: string };

type Claims = Map<string, { record: ObjectRecord; entrance: NamedEntrance }[]>;

const claimsOfWorlds = new WeakMap<World, Map<string, Claims>>();

export function servingSpecOf(record: ObjectRecord): ServingSpec {
  return record.kind === Service.name ? specIn(Service, record) : specIn(FunctionKind, record);
}

/** The Services and Functions that people have written. */
export function servedIn(world: World, namespace: string): ObjectRecord[] {
  const own = world.list(Service, namespace).filter((it) => !isOfFunction(it));
  return [...own, ...world.list(FunctionKind, namespace)];
}

export function entrancesOf(record: ObjectRecord): NamedEntrance[] {
  const { domain, path, routes } = servingSpecOf(record);
  if (routes) {
    return routes.map(({ methods, ...route }) => ({
      domain: route.domain ?? domain,
      path: route.path.replace(/\/\*$/, "") || "/",
      isExact: !route.path.endsWith("/*"),
      methods: methods?.includes("GET") ? [...new Set([...methods, "HEAD"])] : methods,
    }));
  }
  return (domain ?? path) === undefined
    ? []
    : [{ domain, path: path ?? `/${record.metadata.name}` }];
}

export function domainsNamedBy(record: ObjectRecord): string[] {
  const { domain, routes = [] } = servingSpecOf(record);
  return [domain, ...routes.map((it) => it.domain)].filter((it) => it !== undefined);
}

export function domainsOf(world: World, namespace: string): ObjectRecord[] {
  return world.list(Domain).filter((it) => specIn(Domain, it).namespace === namespace);
}

/** In `default`, one with no Domain is also at an ingress node's bare address. */
export function hostedEntrancesOf(world: World, record: ObjectRecord): Entrance[] {
  const { namespace } = referenceTo(record);
  return entrancesOf(record).flatMap(({ domain, ...entrance }) => {
    const named =
      domain === undefined ? domainsOf(world, namespace) : [world.find(Domain, "", domain)];
    const hosts = named.flatMap((it) => (it ? specIn(Domain, it).host : []));
    if (domain === undefined && namespace === DEFAULT_NAMESPACE) hosts.push(NO_NAME);
    return hosts.map((host) => ({ host, ...entrance }));
  });
}

/** Another of its namespace that would take the same requests. */
export function rivalAt(
  world: World,
  record: ObjectRecord,
  own: NamedEntrance,
): ObjectRecord | undefined {
  const { namespace, name } = referenceTo(record);
  const byNamespace = claimsOfWorlds.get(world) ?? new Map<string, Claims>();
  const claims = byNamespace.get(namespace) ?? claimsIn(world, namespace);
  claimsOfWorlds.set(world, byNamespace.set(namespace, claims));
  return claims.get(shapeOf(own))?.find(({ record: other, entrance: { domain, methods } }) => {
    const isSameDomain = domain === undefined || (own.domain ?? domain) === domain;
    const isSameMethod = !methods || (own.methods ?? methods).some((it) => methods.includes(it));
    return other.metadata.name !== name && isSameDomain && isSameMethod;
  })?.record;
}

function claimsIn(world: World, namespace: string): Claims {
  const claims: Claims = new Map();
  for (const record of servedIn(world, namespace)) {
    for (const entrance of entrancesOf(record)) {
      claims.set(shapeOf(entrance), [
        ...(claims.get(shapeOf(entrance)) ?? []),
        { record, entrance },
      ]);
    }
  }
  return claims;
}

function shapeOf({ path, isExact }: NamedEntrance): string {
  return `${path.replace(/\/:\w+/g, "/:")} ${isExact ? "" : "*"}`;
}
