// What the store holds of Networks. The leader removes it when its Network goes.
import type { ProblemData } from "../../apis/problem.ts";

/**
 * Its id is the Network's name. Whoever hands out a subnet or an address rewrites it under a guard,
 * so that nothing is handed out twice.
 */
export interface NetworkRecord {
  uuid: string;
  /** Unique among Networks. It is the VXLAN identifier too. */
  port: number;
}

/** A node on a Network. Its id is `network/node`. */
export interface MemberRecord {
  nodeUuid: string;
  subnet: string;
  /** Whether it joined by itself, and so stays though it is not targeted. */
  isRegistered?: boolean;
  /** Absent until the node has reported. */
  tunnel?: Tunnel;
}

/** What a node says of its end of the tunnel. */
export interface Tunnel {
  publicKey?: string;
  /** Of the link that the tunnel goes over. */
  linkMtu: number;
  /** Where it is reached, if not at the node's address and the Network's port. */
  host?: string;
  port?: number;
  /** If not the Network's port. */
  listenPort?: number;
}

/** How a node's last try at setting a Network up went. Its id is the member's. */
export interface SetUpRecord {
  /** The digest of the layout that it went by. */
  layout: string;
  problem?: Pick<ProblemData, "message" | "remedy"> & { code: string };
}

/** Its id is `network/NAME.NAMESPACE`. Of several addresses, DNS gives the last. */
export interface ServiceRecord {
  roundRobin: string[];
  closest: string[];
  /** By number. */
  instances: Record<string, InstanceRecord>;
}

export interface InstanceRecord {
  addresses: string[];
  /** Counts its deployments. By this a node can tell being replaced from a store that was restored. */
  turn: number;
  placement?: Placement;
  /** Since when it has had no placement. Its addresses are kept for a while, as it may be moving. */
  leftAt?: string;
}

export interface Placement {
  node: string;
  /** In that node's subnet. */
  address: string;
  /** Random, and new each time that the instance is deployed. */
  token: string;
  /** Why it is not ready. */
  failure?: string;
  /** The services that it calls, as `NAME.NAMESPACE`. The default is all. */
  uses?: string[];
}

export function placedIn(
  service: Pick<ServiceRecord, "instances">,
): [number: string, placement: Placement][] {
  return Object.entries(service.instances).flatMap(([number, { placement }]) =>
    placement ? [[number, placement]] : [],
  );
}

/** A service's name has no dot, though its namespace may. */
export function splitService(service: string): { name: string; namespace: string } {
  const dot = service.indexOf(".");
  return { name: service.slice(0, dot), namespace: service.slice(dot + 1) };
}
