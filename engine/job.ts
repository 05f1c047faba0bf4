// What the engine is given, and what it gives back.
import type { Policies } from "../apis/kinds/task-book.ts";
import type { NodeReport } from "../apis/report.ts";
import type { SecretView } from "../apis/secrets/view.ts";
import type { Sourced } from "../apis/values/source.ts";
import type { ValueMap } from "../apis/values/value.ts";
import type { Rank } from "../apis/variables/ranking.ts";

export interface TaskBookFiles {
  /** The folder of the manifest as the user named it, to say where a problem in a file is. */
  folder: string;
  /** Paths are relative to that folder, such as `templates/web.conf.j2`. */
  has(path: string): boolean;
  /** Sorted. */
  list(): string[];
  read(path: string): Buffer;
}

export const NO_FILES: TaskBookFiles = {
  folder: ".",
  has: () => false,
  list: () => [],
  read: () => Buffer.alloc(0),
};

/** One revision of a TaskBook. */
export interface TaskBook {
  namespace: string;
  name: string;
  spec: Sourced<ValueMap>;
  files: TaskBookFiles;
}

export interface NodeInfo {
  name: string;
  address: string;
  labels: Record<string, string>;
  zone?: string;
}

/** A Variable or a ClusterVariable that applies to this node. */
export interface VariableLayer extends Rank {
  /** Empty for a ClusterVariable. */
  namespace: string;
  name: string;
  spec: Sourced<ValueMap>;
}

/** All that a run may read besides the TaskBook and the host. */
export interface Inputs {
  /** The name of the node that runs it, which is one of `nodes`. */
  node: string;
  nodes: NodeInfo[];
  /** Each group's node names, sorted. */
  groups: Record<string, string[]>;
  variables: VariableLayer[];
  /** All of the namespace. Only those whose target has this node come with values. */
  secrets?: readonly SecretView[];
  /** From `--var`. */
  overrides: ValueMap;
  /** What set off a Trigger's run. */
  event?: ValueMap;
  /** The nodes that start together with this one. The default is all that are targeted. */
  batch?: string[];
  /** Whether there is no cluster. */
  isLocal?: boolean;
}

/** From `--tags` and `--skip-tags`. */
export interface TagSelection {
  tags?: readonly string[];
  skipTags?: readonly string[];
}

export function selectsByTags({ tags = [], skipTags = [] }: TagSelection): boolean {
  return tags.length + skipTags.length > 0;
}

/** The part of a job that its templates can read. */
export type JobInputs = Pick<Job, "run" | "isPlan" | "taskBook" | "inputs"> & TagSelection;

export interface Job extends TagSelection {
  /** The Run's name. */
  run: string;
  /** Tells it from every other run in the journal. The default is its name. */
  journalKey?: string;
  isPlan: boolean;
  taskBook: TaskBook;
  inputs: Inputs;
  /** The time limit of a step that sets none. */
  stepTimeoutMs: number;
  /** Whether someone asked for this very run, so that a reverted revision runs too. */
  isAsked?: boolean;
  /** Whether it keeps a transcript, and goes on from that if the journal has its key. */
  isResumable?: boolean;
  /** The names of the runs that it may go on with, from the step at which they failed. */
  retries?: readonly string[];
  /** Plans of one series see each other's changes. */
  series?: string;
  /** Whether the claims that a TaskBook, as `namespace/name`, last made on this host still stand. */
  isRival?: (taskBook: string) => boolean;
  /** The specs of the TaskBooks that are yet to run here. A step may have moved to one of them. */
  successors?: ValueMap[];
  /** The TaskBooks of this host that it comes after, as `namespace/name`, the earliest first. */
  after?: readonly string[];
  provenance?: Provenance;
}

/** By this a host can tell that a cluster has forgotten a run, having been restored since. */
export interface Provenance {
  /** Changes with each restore. */
  era: string;
  /** Whether nobody has asked for it. */
  isUnbidden: boolean;
  /** Changes with the TaskBook, and with all that these reads would see. */
  fingerprint(reads: Read[]): string;
}

/** Work on what a TaskBook has done to this host, which needs only the host's records. */
export interface Errand extends Pick<Job, "run" | "journalKey" | "stepTimeoutMs"> {
  /** As `namespace/name`. */
  taskBook: string;
}

export interface RevertJob extends Errand {
  /** The name of the run to take back. */
  reverts: string;
  /** Whether it is known to have changed something here, so that the journal should have it. */
  hadChanged?: boolean;
}

export interface DepartureJob extends Errand {
  /** What the TaskBook said last. The default is what it said when it last ran here. */
  prune?: Policies["prune"];
  /** The specs of the TaskBooks that have failed here. A step may have moved to one of them. */
  successors?: ValueMap[];
}

/** Something that a run looked up, found or not. A continuous TaskBook runs again when one changes. */
export type Read =
  | `var:${string}`
  /** The content of one file, or the paths of all. */
  | `file:${string}`
  | "files"
  /** The members of one group, or of all. */
  | `group:${string}`
  | "groups"
  /** One of this node's labels, all of them, or the groups or the Zone that it is in. */
  | `label:${string}`
  | "labels"
  | "memberships"
  | "zone"
  /** The names and addresses of the nodes, or their labels and Zones. */
  | "nodes"
  | "nodeLabels"
  /** Whether a Secret is there for this node or, as `NAME/KEY`, one of its values. */
  | `secret:${string}`
  /** The keys of one Secret, or the names of all. */
  | `secretKeys:${string}`
  | "secrets"
  /** A Secret that could not be read. */
  | `secretFault:${string}`;

/** What a computed value came to. A continuous TaskBook runs again when that changes. */
export interface Observation {
  /** Tells it from a value of the same name in another Variable. */
  id: string;
  name: string;
  digest: string;
  /** When to work it out again, on the wall clock. */
  dueAt: number;
  refreshMs: number;
}

export interface JobResult {
  report: NodeReport;
  reads: Read[];
  observations: Observation[];
}
