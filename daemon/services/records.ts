// What the store holds of Services.
import type { DeployStatus } from "../../apis/kinds/service.ts";
import type { Scaling } from "../../apis/kinds/serving.ts";
import type { Weights } from "../../apis/traffic.ts";
import type { InstanceReport } from "./reports.ts";

/**
 * Its id is the Service's `namespace/name`. The weights, the instances and the lock are one record,
 * so that one write publishes and unlocks.
 */
export interface RosterRecord {
  uuid: string;
  /** What ingress nodes go by. */
  traffic: Weights;
  /** What they went by before the last deploy that changed it. */
  previous?: Weights;
  /** What the spec asked for when a deploy was last started for it. */
  asked?: Weights;
  /** Stands for the specs on which it depends. One that has failed is tried afresh if they change. */
  terms?: string;
  instances: Instance[];
  /** The nodes that lately had one, and may have its output. */
  formerNodes: string[];
  scaling?: Scaling;
  /** The lock. */
  deploy?: Deploy;
  /** Newest first. */
  pastDeploys: DeployStatus[];
}

export interface Instance {
  /** Random. It is never used again, unlike its number. */
  token: string;
  number: number;
  version: string;
  node: string;
  /** The digest of all that it was made from. It is replaced when that changes. */
  makeUp: string;
  /** What is set aside for it, in bytes and Mbit/s. */
  memory: number;
  bandwidth: number;
  /** Whether it is to make way for one in a Zone that has too few. */
  isMoving?: boolean;
}

export interface Deploy extends Omit<DeployStatus, "phase"> {
  from: Weights;
  /** The splits that are yet to be published, or are being watched. The last is `to`. */
  steps: Weights[];
  /** How long the error rate of which version is watched after each. */
  watch?: { version: string; forMs: number };
  /** Whether it fails when whoever asked for it goes away. */
  isAttended?: boolean;
  /** The last node that it has asked a Zone for, and how many instances had no room then. */
  provisioned?: { zone: string; run: string; lacking: number };
}

/** Rewritten as a sign of life by whoever attends a Service's deploy. Its id is the roster's. */
export interface AttendanceRecord {
  deploy: string;
}

/** A node's word on its instances of one Service, by token. Its id is `namespace/service/node`. */
export interface HostingRecord {
  instances: Record<string, InstanceReport>;
}

/** Keeps instances off a node. Its id is the node's name. */
export interface DrainRecord {
  by: string;
  at: string;
}
