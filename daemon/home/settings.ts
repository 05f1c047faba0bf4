import type { Credentials } from "../../apis/identity.ts";
import type { Place, Role } from "../../apis/kinds/node.ts";
import { joinHostPort } from "../../apis/address.ts";

export const HOME_FORMAT = 1;
export const DEFAULT_PORT = 7420;
/** etcd's own default, which suits a network between sites. */
export const ELECTION_MS = 1000;

export type StoreSettings =
  | { backend: "embedded" }
  | { backend: "outside"; endpoints: string[] }
  | {
      backend: "etcd";
      /** The client URLs of the other members, when this one joined. */
      endpoints: string[];
      /** The members that start together. A peer that joins later has none. */
      founders?: { name: string; peerUrl: string }[];
      electionMs: number;
      /** Makes a cluster that is founded anew differ, to etcd, from the one that it replaces. */
      token?: string;
    };

/** What a node was told when it joined, or last renewed its keys. It is kept in `node.json`. */
export interface NodeSettings extends Place {
  format: number;
  cluster: string;
  name: string;
  roles: Role[];
  /** The local address to bind, if it is not `address`. */
  listen?: string;
  /** Where operators reach it, if not at `address`. */
  forwardedFrom?: Place;
  plainHttp?: boolean;
  /** The control peers at that time. */
  peers: { name: string; address: string }[];
  /** Only a control peer has these. */
  store?: StoreSettings;
  /** Whether it became a control peer after it had joined. */
  wasPromoted?: boolean;
}

/** All that a node needs to take part. Keys are in base64. */
export interface Enrolment {
  settings: NodeSettings;
  credentials: Credentials;
  gossipKeys: string[];
  control?: { rootKey: string; storeCredentials: Credentials; outsideCredentials?: Credentials };
}

export function etcdUrls({ address, port }: Place): { clientUrl: string; peerUrl: string } {
  return {
    clientUrl: `https://${joinHostPort(address, port + 1)}`,
    peerUrl: `https://${joinHostPort(address, port + 2)}`,
  };
}
