// Where each service address leads, seen from one node.
import { placedIn, type Placement, type ServiceRecord } from "../../network/records.ts";

/** From a service address to the workloads that take turns at it, in a fixed order. */
export type Rotation = Map<string, string[]>;

/** It must not change: what follows from one is worked out once for each service. */
export interface Outlook {
  isReady(placement: Placement): boolean;
  isReachable(node: string): boolean;
  /** Only the order matters, in which the node itself is first. */
  distanceTo(node: string): number;
}

const known = new WeakMap<Outlook, WeakMap<ServiceRecord, Rotation>>();

export function rotationOf(services: Iterable<ServiceRecord>, outlook: Outlook): Rotation {
  const parts = known.get(outlook) ?? new WeakMap<ServiceRecord, Rotation>();
  known.set(outlook, parts);
  const rotation: Rotation = new Map();
  for (const service of services) {
    if (!parts.has(service)) parts.set(service, partOf(service, outlook));
    parts.get(service)?.forEach((workloads, address) => rotation.set(address, workloads));
  }
  return rotation;
}

function partOf(service: ServiceRecord, outlook: Outlook): Rotation {
  const rotation: Rotation = new Map();
  const lead = (addresses: string[], placements: Placement[]): void => {
    const workloads = [...new Set(placements.map(({ address }) => address))];
    if (workloads.length > 0) for (const address of addresses) rotation.set(address, workloads);
  };
  const ready = placedIn(service).filter(([, placement]) => outlook.isReady(placement));
  for (const [number, placement] of ready) {
    lead(service.instances[number]?.addresses ?? [], [placement]);
  }

  const all = ready.map(([, placement]) => placement);
  const reachable = all.filter(({ node }) => outlook.isReachable(node));
  // If none can be reached, the fault may as well be this node's, and trying costs nothing.
  const candidates = reachable.length > 0 ? reachable : all;
  const least = Math.min(...candidates.map(({ node }) => outlook.distanceTo(node)));
  lead(service.roundRobin, candidates);
  lead(
    service.closest,
    candidates.filter(({ node }) => outlook.distanceTo(node) === least),
  );
  return rotation;
}
