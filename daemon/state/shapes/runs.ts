// Jobs, their results, and what is remembered of them.
import type { ProblemData } from "../../../apis/problem.ts";
import type { NodeSummary } from "../../../apis/report.ts";
import type { Read, TagSelection } from "../../../engine/job.ts";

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

/** How a TaskBook's revisions have fared. Its id is `namespace/taskBook`, and a `revision` a job's. */
export interface RolloutRecord {
  taskBookUuid: string;
  /** The pins of the last run that went over all nodes without halting. */
  settled?: Pick<JobRecord, "book" | "inputs"> & { revision: number };
  /** Each holds whenever those reads give that fingerprint on that node. */
  halts?: { run: string; revision: number; node: string; reads: Read[]; fingerprint: string }[];
}

/** Says that a TaskBook was deleted with `prune: all`. Its id is `namespace/taskBook`. */
export interface WillRecord {
  deletedAt: string;
}

/** When a TaskBook last left a node, which may then prune it. Its id is `node/namespace`. */
export interface PartingRecord {
  at: string;
}
