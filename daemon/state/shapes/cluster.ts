// The cluster itself, its nodes, and who may call or join it.
import type { Plain } from "../../../apis/values/plain.ts";

export interface ClusterRecord {
  format: number;
  /** Part of every resourceVersion, so that one from before a restore is never mistaken. */
  epoch: string;
  /** Of the latest key of Secrets. It tells each peer to read the keyring again. The default is 1. */
  keyNumber?: number;
  /** The keyring's, which grows when a CA comes or goes. The default is 1. */
  trustNumber?: number;
  /** When it was last rebuilt from a backup, and so forgot what its nodes had done since. */
  restoredAt?: string;
  /** Written with each change of the gossip keys. */
  gossip: { number: number; changedAt: string; isExposed?: boolean };
}

/** Written by every change set, which orders them. */
export interface HeadRecord {
  /** The blob of a set that is committed, but not yet rolled forward. */
  staged?: string;
  /** How many of its operations have been. */
  done?: number;
}

/** Names a writer that lost the race for the head, and asks the others to let it go next. */
export interface TurnRecord {
  writer: string;
}

/** Its id is `user/id`. A certificate or a token is good only while it has one. */
export interface CredentialRecord {
  /** A `cutOff` voids the logins at the OpenID provider that are older than it. */
  kind: "certificate" | "token" | "code" | "cutOff";
  createdAt: string;
  expiresAt: string;
  issuedBy: string;
  note?: string;
  /** Of a token or a code. */
  digest?: string;
  /** Of a code: when the token that it is traded for expires. */
  sessionEndsAt?: string;
  /** Of a token that a code was traded for. */
  onlyReads?: boolean;
  /** Of a token that its own User made: the credential that was used, and takes it along. */
  parent?: string;
  /** Of a certificate, when it was last issued. */
  trustNumber?: number;
  renews?: boolean;
}

export interface InviteRecord {
  roles: string[];
  labels: Record<string, string>;
  expiresAt: string;
  /** Who made it, and with which credential. A Zone makes those of the nodes that it brings up. */
  sponsor: { user: string; uuid: string; credential?: string; isZone?: boolean };
  /** The uuid of the Node that it lets back in, if it is for no new one. */
  returning?: string;
  /** The digest of the request that used it, and the uuid of the Node that it made. */
  spentBy?: { request: string; node: string };
}

/** What a node last said about itself. */
export interface NodeRecord {
  version: string;
  trustNumber?: number;
  certificateExpiresAt?: string;
  facts: Record<string, Plain>;
}

/** The last Event that a node has raised, so that a retry raises no second. Its id is the node's name. */
export interface HeraldRecord {
  sender: string;
  number: number;
}

export interface BeaconStanding {
  generation: number;
  state: "starting" | "passing" | "failing" | "broken";
  since?: string;
  reason?: string;
}

/** How a node's Beacons stand, by their uuids. Its id is the node's name. */
export interface BeaconsRecord extends HeraldRecord {
  standings: Record<string, BeaconStanding>;
}
