// What the engine is given, and what it gives back.
import type { NodeReport } from "../apis/report.ts";
import type { Sourced } from "../apis/values/source.ts";
import type { ValueMap } from "../apis/values/value.ts";

export interface TaskBookFiles {
  /** The folder of the manifest as the user named it, to say where a problem in a file is. */
  folder: string;
  /** Relative to that folder, such as `templates/web.conf.j2`. */
  paths: ReadonlySet<string>;
  read(path: string): Buffer;
}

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
}

/** A Variable object that applies to this node. */
export interface VariableLayer {
  name: string;
  /** How narrowly it names the node: 0 all nodes, 1 a group or a selector, 2 by name. */
  specificity: number;
  priority: number;
  values: Sourced<ValueMap>;
}

/** All that a run may read besides the TaskBook and the host. */
export interface Inputs {
  /** The name of the node that runs it, which is one of `nodes`. */
  node: string;
  nodes: NodeInfo[];
  /** Each group's node names, sorted. */
  groups: Record<string, string[]>;
  variables: VariableLayer[];
  /** From `--var`. */
  overrides: ValueMap;
}

export interface Job {
  /** The Run's name. */
  run: string;
  /** Tells it from every other run in the journal. The default is its name. */
  journalKey?: string;
  isPlan: boolean;
  taskBook: TaskBook;
  inputs: Inputs;
  /** The time limit of a step that sets none. */
  stepTimeoutMs: number;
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
  /** One of this node's labels, all of them, or the groups that it is in. */
  | `label:${string}`
  | "labels"
  | "memberships"
  /** The names and addresses of the nodes, or their labels. */
  | "nodes"
  | "nodeLabels";

export interface JobResult {
  report: NodeReport;
  reads: Read[];
}
