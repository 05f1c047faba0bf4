// What the store keeps of Environments. Each id is that of the object which the record is about.
import type { OperationStatus, Phase, Stranger } from "../../apis/kinds/environment.ts";
import type { AppliedRecord } from "../state/records.ts";

/** Its counts and message are those of its start or its end. The status has the present ones. */
export interface OperationRecord extends OperationStatus {
  /** The names of the Resources that it was asked for. Without them it concerns all. */
  resources?: string[];
  /** Whether it also provisions what is up and unchanged. */
  isAgain?: boolean;
  cancelledBy?: string;
}

/** Of an Environment. */
export interface OperationsRecord {
  /** Newest first. Only the first can be running. */
  recent: OperationRecord[];
  lastUpAt?: string;
}

/** Of a Resource, from the first operation that came to it. */
export interface ProvisionRecord {
  phase: Phase;
  since: string;
  /** The id of the last operation that has dealt with it. */
  operation: string;
  run?: string;
  /** Of the variables that its provisioning was given. */
  fingerprint?: string;
  /** What that read, and a digest of what it saw there, of the TaskBook and of its nodes. */
  inputs?: { reads: AppliedRecord["reads"]; digest: string };
  /** The text of a map. */
  outputs?: string;
  /** Why it has failed. */
  reason?: string;
  /** Set if it failed before any Run, so that there is nothing to destroy. */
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
  /** Of the last Run to succeed, and when that started. */
  findings?: { asOf: string; found: Found[] };
}
