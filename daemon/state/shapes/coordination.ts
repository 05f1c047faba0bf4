// What the nodes of a run agree on through the store.
import type { ProblemData } from "../../../apis/problem.ts";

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
