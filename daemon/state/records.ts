// Everything that tend keeps in the store. A change to these shapes needs a new STORE_FORMAT.
import type { Metadata, Reference, TendObject } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import type { NodeSummary } from "../../apis/report.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import type { Plain } from "../../apis/values/plain.ts";
import type { Source } from "../../apis/values/source.ts";
import type { Read, TagSelection } from "../../engine/job.ts";

export const STORE_FORMAT = 1;

/** Every control peer mirrors the keys under this prefix. */
export const CACHED = "state/";
/** Touched by every acknowledged write, so that a cache can tell when it has seen them all. */
export const CLOCK_KEY = `${CACHED}clock`;
export const LEADER_KEY = `${CACHED}leader`;
export const KEYRING_KEY = "keyring";
export const INVITES = "invites/";
export const RECEIPTS = "receipts/";
export const AUDIT = "audit/";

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

/** What a user wrote, apart from metadata. */
export interface Body {
  spec: string;
  source?: Source;
  files?: Readonly<Record<string, string>>;
  /** The commits that its included files are from, by a source such as `infra@v1`. */
  includes?: Readonly<Record<string, string>>;
  /** A TaskBook's `--var`s, as the text of a map. */
  overrides?: string;
  /** A Secret's values. Its spec has only placeholders. */
  encrypted?: {
    format: number;
    values: EncryptedValue[];
    /** Why the last read from Vault failed. */
    problem?: ProblemData;
  };
}

export interface Ciphertext {
  /** Which of the keyring's keys for Secrets it is under. */
  keyNumber: number;
  /** In base64. */
  bytes: string;
}

export interface EncryptedValue extends Ciphertext {
  key: string;
  /** The field of the spec that it comes from. */
  origin: "values" | "sealed" | "generate" | "vault";
  /** Random, and the same for as long as the value is. */
  version: string;
}

export interface ObjectRecord {
  kind: string;
  metadata: Metadata & { uuid: string; generation: number; createdAt: string };
  body: Body;
  /** A large body is stored as this blob instead, and the cache puts it back. */
  bodyBlob?: string;
}

/** What a node last said about itself. */
export interface NodeRecord {
  version: string;
  trustNumber?: number;
  certificateExpiresAt?: string;
  facts: Record<string, Plain>;
}

/** A run or a plan that has been handed to nodes. Its id is `namespace/name`. */
export interface JobRecord extends TagSelection {
  taskBook: string;
  taskBookUuid: string;
  isPlan: boolean;
  nodes: string[];
  /** The blobs of what it pinned. */
  book: string;
  inputs: string;
  /** A Run's own `vars`, as the text of a map. */
  vars?: string;
  /** Whether it is a part of the TaskBook that was run by hand, and so does not count as applied. */
  isAside?: boolean;
  /** Whether someone asked for this very run, so that no revert holds it off. */
  isAsked?: boolean;
  /** Whether continuous mode made it, with nobody's word. */
  isUnbidden?: boolean;
  /** The name of the Run that it takes back, whose pins it shares. */
  reverts?: string;
  /** The plans of one submission, and the TaskBooks that it would have run again, each with its pin. */
  series?: { id: string; renewed: [taskBook: string, pin: string][] };
  stepTimeoutMs: number;
  /** Its nodes, in the order in which they are let in. Absent if they all go together. */
  batches?: string[][];
  /** Whether its nodes wait for one another, so that a batch needs them all at once. */
  isGang?: boolean;
  dependsOn?: string[];
  /** All the TaskBooks that it comes after, the earliest first. */
  after?: string[];
  /** How many nodes may fail before it halts. Absent without a `rollout`. */
  maxFailures?: number;
  revertsOnFailure?: boolean;
  /** The names of the Runs that it goes on with, whose pins it shares, latest first. */
  retries?: string[];
  /** For a retry, the store's revision when the first of those was made. */
  pinnedAt?: number;
  /** Whether it was asked for on some nodes or with variables, and so proves no revision sound. */
  isTrial?: boolean;
  /** Whether its steps are the Run's own, and no stored TaskBook's. */
  isInline?: boolean;
  /**
   * One in the `background` lets others run during its commands, and if it is `overlapping` also
   * those of its own TaskBook. One that is `exclusive` waits until the background is empty.
   */
  company?: "background" | "overlapping" | "exclusive";
  /** Whether each result says what its node read, as a Resource needs to know. */
  keepsReads?: boolean;
  /** No node starts later than this. */
  notAfter?: string;
  /** What templates see as `event`, as the text of a map. */
  event?: string;
  /** What its nodes know it by, if it has come from another store. */
  journalKey?: string;
}

/** Which of a job's nodes may start. Its id is the job's. Without one, all may. */
export interface GateRecord {
  /** How many of its batches are open. */
  opened: number;
  /** Nodes of an open batch that have to wait yet. */
  held?: string[];
  /** Why no more nodes start. With the code `Cancelled`, those that have started are ended too. */
  stop?: ProblemData;
}

/** Why a node counts as disrupted. */
export interface SlotHold {
  /** A Run's name, or `repair`. */
  run: string;
  /** False while it is only kept free, for a node whose batch needs all of its slots at once. */
  isUsed: boolean;
  since: string;
}

/** All that is disrupted: by node, then by `namespace/taskBook`. One row, so one write takes several. */
export type SlotsRecord = Record<string, Record<string, SlotHold>>;

/** The nodes in a serial step, under `namespace/job/key`, or one node's last plea about any. */
export interface SeatsRecord {
  holders?: string[];
  lastPlea?: { sender: string; number: number };
}

/** The last barrier that a node has come to. Its id is `namespace/job/node`. */
export interface StandRecord {
  position: number[];
  /** The latest stretches that a failure has kept it from passing. `after` is not part of one. */
  failures: { after: number[]; until: number[] }[];
}

/**
 * A step that runs once. Its id is `namespace/job/key`, or for one that is kept for good the id of
 * the object that has it, and the key.
 */
export interface ShareRecord {
  node: string;
  job: string;
  /** The blob of its sealed result, once it has one. */
  result?: string;
  hasFailed?: boolean;
}

/** A step that one node has another perform. Its id is `namespace/job/key`. */
export interface DelegationRecord {
  from: string;
  node: string;
  /** The blob of what it is to be given, sealed, until it is over. */
  commission?: string;
  attempt?: string;
  /** The blob of how it ended, sealed. */
  reply?: string;
  /** Why it will have no reply. */
  loss?: ProblemData;
}

/** Its id is that of the object that is paused. */
export interface PauseRecord {
  reason: string;
  by: string;
  until: string;
}

/** How a TaskBook's revisions have fared. Its id is `namespace/taskBook`, and a `revision` a job's. */
export interface RolloutRecord {
  taskBookUuid: string;
  /** The pins of the last run that went over all nodes without halting. */
  settled?: Pick<JobRecord, "book" | "inputs"> & { revision: number };
  /** Each holds whenever those reads give that fingerprint on that node. */
  halts?: { run: string; revision: number; node: string; reads: Read[]; fingerprint: string }[];
}

/** One node's part in a job, from its claim on. Its id is `namespace/job/node`. */
export interface ResultRecord extends NodeSummary {
  attempt?: string;
  /** Until when it may be out of touch, as it said before a reboot. */
  awayUntil?: string;
  /** The blob of its step reports. */
  steps?: string;
  reads?: AppliedRecord["reads"];
}

/** The last run of a TaskBook on a node. Its id is `namespace/taskBook/node`. */
export interface AppliedRecord {
  job: string;
  taskBookUuid: string;
  nodeUuid: string;
  succeeded: boolean;
  /** Whether it left steps out by their tags. */
  isPartial?: boolean;
  /** Whether it has been reverted, so that the node refuses this revision. */
  isHeldOff?: boolean;
  orphans?: number;
  /** The digest of the last runs there of the TaskBooks that it comes after. */
  follows?: string;
  reads: Read[] | "everything";
  /** The digest of the TaskBook and of what those reads saw. Empty once a computed value has changed. */
  fingerprint: string;
}

/** Says that a TaskBook was deleted with `prune: all`. Its id is `namespace/taskBook`. */
export interface WillRecord {
  deletedAt: string;
}

/** When a TaskBook last left a node, which may then prune it. Its id is `node/namespace`. */
export interface PartingRecord {
  at: string;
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

/** Its id is that of a Repository, as `namespace/name`, and then `asked`, `answered` or `approved`. */
export interface SyncRecord {
  /** Of an answer: the store's revision at the request. */
  revision?: number;
  /** Of an approval. */
  commit?: string;
  generation?: number;
  by?: string;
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

export function objectId({ kind, namespace, name }: Reference): string {
  return `${kind}/${namespace}/${name}`;
}

export function referenceOf(id: string): Reference {
  const [kind = "", namespace = "", name = ""] = id.split("/");
  return { kind, namespace, name };
}

export function objectOf(kind: string, name: string, body: Body, namespace?: string): TendObject {
  const metadata = { name, namespace, labels: {}, annotations: {} };
  return { kind, metadata, spec: decodeMap(body.spec), files: body.files, source: body.source };
}

/** Reads a record that tend itself wrote. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it names the cast
export function parseRecord<Record>(text: Buffer | string): Record {
  return JSON.parse(text.toString()) as Record;
}

export function serializeRecord(record: object): Buffer {
  return Buffer.from(JSON.stringify(record));
}
