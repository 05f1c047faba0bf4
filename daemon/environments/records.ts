// What the store keeps of Environments. Each id is that of the object which the record is about.
import type { OperationStatus, Phase, Stranger } from "../../apis/kinds/environment.ts";
import type { AppliedRecord } from "../state/records.ts";

/** Its counts and message are those of its start or its end. The status has the present ones. */
export interface OperationRecord extends OperationStatus {
  /** The names of the Resources that it was asked for. Without them it concerns all. */
  resources?: string[];
  /** Whether it also provisions what is up and unchanged. */
  isAgain?: boolean;
  /** Grows when it is asked for again while under way, which has it look at each Resource anew. */
  pass?: number;
  cancelledBy?: string;
}

/** Of an Environment. */
export interface OperationsRecord {
  /** Newest first. Only the first can be running. */
  recent: OperationRecord[];
  lastUpAt?: string;
  /** The duration in its `expires`, and since when it has been that. */
  life?: { ms: number; since: string };
}

/** Of a Resource, from the first operation that came to it. */
export interface ProvisionRecord {
  phase: Phase;
  since: string;
  /** The id of the last operation that has dealt with it. */
  operation: string;
  pass?: number;
  run?: string;
  /** Of the variables that its provisioning was given. */
  fingerprint?: string;
  /** What that read, and a digest of what it saw there, of the TaskBook and of its nodes. */
  inputs?: { reads: AppliedRecord["reads"]; digest: string };
  /** These two are the text of a map. Its `destroy` gets the variables that it was made with. */
  vars?: string;
  outputs?: string;
  /** Why it has failed. */
  reason?: string;
  /** Set while a node that its Run has given up on is yet to report. */
  isInDoubt?: boolean;
  /** Set if it was down, and no node has begun to make it since. */
  isUntouched?: boolean;
}

export interface Found extends Stranger {
  healthy?: boolean;
}

/** Of an Environment. */
export interface DiscoveryRecord {
  /** The Run that is under way. */
  run?: string;
  /** These two are of the last Run to start. */
  startedAt: string;
  generation: number;
  ended?: { run: string; at: string; problem?: string };
  /** How many in a row have failed. */
  failures?: number;
  /** Of the last Run to succeed, and when that started. */
  findings?: { asOf: string; found: Found[] };
}
