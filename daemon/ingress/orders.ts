// What the daemon tells the thread that carries requests. It is all plain data.
import type { Endpoint } from "../../apis/address.ts";
import type { Credentials } from "../../apis/identity.ts";

/** A node that requests may come from, or be passed on to. */
export interface Neighbour {
  /** The uuid of its Node, which its certificate must have. */
  uuid: string;
  zone?: string;
  /** Where it takes requests for its instances. */
  hop: Endpoint;
  /** Whether it may pass requests on. */
  isIngress: boolean;
}

/** Stands for a host that is an address, or `localhost`. */
export const NO_NAME = "";
/** Of an invocation's body, and of its reply's. */
export const MOST_INVOKED_BYTES = 1024 * 1024;

export interface Entrance {
  /** A Domain's, in lower case. */
  host: string;
  /** Starts with a slash, and ends with none unless that is all of it. `:name` is any segment. */
  path: string;
  /** Otherwise it takes all beneath that path too. */
  isExact?: boolean;
  /** The default is all. */
  methods?: string[];
}

/** Where the requests for one Service go. */
export interface ServiceRoute {
  entrances: Entrance[];
  /** So many go to each ready instance at once, and so many more may wait. */
  queueing?: { concurrency: number; length: number };
  /** Whether one that may have reached an instance is never sent again, as it may be what ended it. */
  isSentOnce?: boolean;
  /** How long an instance may take to begin its answer, once it has the whole request. */
  timeoutMs: number;
  maxBodyBytes: number;
  /** Those with a weight above 0. */
  versions: VersionRoute[];
}

export interface VersionRoute {
  version: string;
  weight: number;
  /** How many ready instances each node has. One with 0 has some that were not ready at last word. */
  nodes: Record<string, number>;
}

/** An instance on this node that can answer. */
export interface LocalInstance {
  /** As `namespace/name`. */
  service: string;
  version: string;
  /** Without one it is at rest. A request then stirs it, and waits for the next order about it. */
  address?: Endpoint;
  /** So do requests after one that it has left unanswered for this long, as it may be stuck. */
  stuckAfterMs?: number;
  /** gRPC is sent as HTTP/2 whatever this says. */
  protocol: "http" | "h2c";
  /** It is on its way out, and gets a request only if no other of its version is here. */
  isDraining: boolean;
}

/** Why requests wait for an instance: it is at rest, or it may be stuck. */
export type Stir = "wanted" | "doubted";

/** Each field that is given replaces what the thread had. In a map, null removes the entry. */
export interface Orders {
  /** This node's own, for both ends of the hop. */
  credentials?: Credentials;
  /** Where clients are served. Each takes plain HTTP and TLS alike. None unless it is an ingress node. */
  doors?: Endpoint[];
  /** Where ingress nodes are served. None unless it is a work node. */
  hops?: Endpoint[];
  /** By name, this node too. */
  neighbours?: Record<string, Neighbour>;
  /** The nodes that gossip does not call alive. They are tried last. */
  doubted?: string[];
  /** In PEM, by the host of their Domain. */
  certificates?: Record<string, { cert: string; key: string }>;
  /** By `namespace/name`. */
  routes?: Map<string, ServiceRoute | null>;
  /** By token. */
  instances?: Map<string, LocalInstance | null>;
}

/** What has come through this node's doors for one version, since the thread started. */
export interface Tally {
  requests: number;
  /** Those that ended in a 5xx status, its like in gRPC, or an answer that the instance broke off. */
  errors: number;
}

/** A Service's recent requests. Intervals are numbered from 1970, and quiet ones are left out. */
export type History = (Tally & { interval: number; version: string })[];

/** What one Service's requests have come to at this node's doors. All but `backlog` are totals. */
export interface Load {
  arrivals: number;
  departures: number;
  /** Of those that have departed, from their arrival on. */
  turnaroundMs: number;
  /** The number that were waiting or under way, summed over time. */
  presenceMs: number;
  /** How many are waiting to be started now. */
  backlog: number;
}

/** Bodies are in base64. */
export interface Invocation {
  service: string;
  method: string;
  path: string;
  fields: string[];
  body: string;
}

export interface Reply extends Pick<Invocation, "fields" | "body"> {
  status: number;
  isCut?: boolean;
  /** Whether it is certain that no instance has seen the request. */
  isUnstarted?: boolean;
}
