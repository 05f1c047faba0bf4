// What nodes are told of Zones, Domains and Services. Each entry is JSON text under a key.
import type { Bias } from "../../apis/kinds/domain.ts";
import type { ZoneSpec } from "../../apis/kinds/zone.ts";
import type { Neighbour } from "../ingress/orders.ts";
import type { Body } from "../state/records.ts";
import type { HostingRecord, Instance } from "./records.ts";

export const KEYS = {
  /** `AtlasNode`s by name, for every node. */
  nodes: "nodes",
  /** `Names`, for ingress and DNS nodes. */
  names: "names",
  /** Before a Service's id: its `ServiceRoute` for ingress nodes, and its `Posting` for a work node. */
  route: "route/",
  posting: "posting/",
  /** For work nodes: the `Language`s in use, and each node's own `BuildOrder`s. */
  languages: "languages",
  builds: "builds",
};

export interface AtlasNode extends Neighbour {
  gossip: string;
  isDns: boolean;
  isDrained: boolean;
  publicAddress: string;
}

export interface Names {
  zones: ({ name: string } & Pick<ZoneSpec, "cost" | "ranges">)[];
  apexes: Apex[];
  /** `stamp` changes when its certificate has to. */
  domains: { name: string; host: string; stamp: string }[];
  ports: Record<"ingress" | "dns", number[]>;
}

/** A name that DNS nodes have authority for. */
export interface Apex {
  name: string;
  bias: Bias;
  /** The Zones that it leads to. The default is all, and the nodes that are in none. */
  zones?: string[];
  /** Whether any other will do when none of those is up. */
  fallsBack: boolean;
}

export interface Assignment extends Pick<Instance, "token" | "number" | "version"> {
  service: string;
  component: { uuid: string } & Pick<Body, "spec" | "files">;
  network?: { name: string; port: number; uses?: string[] };
  /** Whether its version has traffic. */
  isServing: boolean;
  /** Of a Function: how long it may take to answer, and after how long idle it may be put to rest. */
  patience?: { timeoutMs: number; restAfterMs?: number };
}

export interface Posting {
  assignments: Assignment[];
  /** What the store has of the node's word, which the node corrects. */
  reported?: HostingRecord["instances"];
}
