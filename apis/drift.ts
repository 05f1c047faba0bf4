// What `tend drift` says of a node. `-o json` prints these shapes, so fields are only ever added.
import type { ProblemData } from "./problem.ts";

/**
 * - `drifted`: it is not as its TaskBook left it.
 * - `contested`: the same, and it is changed back so often that repair is backing off.
 * - `conflict`: two TaskBooks want different things of it.
 * - `blocked`: it is not as it should be, or cannot be read, and repair cannot help that.
 * - `owed`: a handler has yet to run.
 * - `orphan`: tend changed it for a step that is gone.
 */
export type DriftStatus = "drifted" | "contested" | "conflict" | "blocked" | "owed" | "orphan";

export interface Drift {
  namespace: string;
  taskBook: string;
  status: DriftStatus;
  step: string;
  /** The kind of resource, such as `path`, and which one. Both are empty where none is meant. */
  kind: string;
  id: string;
  /** What a repair would change. */
  diff?: string;
  note?: string;
}

export interface NodeDrift {
  items: Drift[];
  /** Why the node could not say, or not all. */
  problem?: ProblemData;
}

/** Of several nodes. */
export interface DriftListing {
  items: (Drift & { node: string })[];
  problems: { node: string; problem: ProblemData }[];
}
