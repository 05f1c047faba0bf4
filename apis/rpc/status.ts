import type { StatusResponse } from "../generated/tend/v1alpha/cluster_pb.ts";
import type { BusStatus } from "../kinds/bus.ts";

/** The cluster as one peer sees it. `-o json` prints this shape, so fields are only ever added. */
export interface ClusterStatus {
  answeredBy: string;
  version: string;
  leader: string | null;
  store?: {
    backend: string;
    hasQuorum: boolean;
    sizeBytes: number;
    members: { name: string; isReachable: boolean; isLeader: boolean; isLearner: boolean }[];
  };
  nodes: {
    name: string;
    roles: string[];
    address: string;
    health: string | null;
    parts: Record<string, boolean>;
    version: string | null;
  }[];
  bus?: BusStatus;
}

export function statusFromMessage(message: StatusResponse): ClusterStatus {
  const { answeredBy, version, leader, store, nodes, bus } = message;
  return {
    answeredBy,
    version,
    leader: leader || null,
    store: store && {
      backend: store.backend,
      hasQuorum: store.hasQuorum,
      sizeBytes: store.sizeBytes,
      members: store.members.map(({ name, isReachable, isLeader, isLearner }) => {
        return { name, isReachable, isLeader, isLearner };
      }),
    },
    nodes: nodes.map(({ name, roles, address, health, parts, version }) => {
      return { name, roles, address, health: health || null, parts, version: version || null };
    }),
    bus: bus && {
      isConnected: bus.isConnected,
      broker: bus.broker,
      reason: bus.reason,
      since: bus.since,
      openCommands: bus.openCommands,
      waitingNotices: bus.waitingNotices,
      droppedEvents: bus.droppedEvents,
    },
  };
}
