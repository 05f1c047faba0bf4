import type { Credentials } from "../../apis/identity.ts";
import type { Place, Role } from "../../apis/kinds/node.ts";
import { joinHostPort } from "../../apis/address.ts";

export const HOME_FORMAT = 1;
export const DEFAULT_PORT = 7420;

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
    };

/** What a node was told when it joined. It is kept in `node.json`. */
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
  /** The control peers when it joined. */
  peers: { name: string; address: string }[];
  /** Only a control peer has these. */
  store?: StoreSettings;
}

/** All that a node needs to take part. Keys are in base64. */
export interface Enrolment {
  settings: NodeSettings;
  credentials: Credentials;
  gossipKey: string;
  control?: { rootKey: string; storeCredentials: Credentials };
}

export function etcdUrls({ address, port }: Place): { clientUrl: string; peerUrl: string } {
  return {
    clientUrl: `https://${joinHostPort(address, port + 1)}`,
    peerUrl: `https://${joinHostPort(address, port + 2)}`,
  };
}
