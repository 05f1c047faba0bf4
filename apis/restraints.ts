// What holds runs back until someone lifts it. `-o json` prints these shapes.
import type { Reference } from "./object.ts";

/** The kind in the pause of the whole cluster that follows a restore. */
export const HOLD_KIND = "Cluster";

/** Of an object, or of the cluster. */
export interface Pause extends Reference {
  reason: string;
  /** The user who paused it. */
  by: string;
  until: string;
}

/** A node's place in the `maxDisrupted` of its groups, as one TaskBook holds it. */
export interface Slot {
  node: string;
  namespace: string;
  taskBook: string;
  /** A Run's name, or `repair`. */
  run: string;
  since: string;
  /** Whether that run is over on the node, which keeps the slot until it converges or is released. */
  isStuck: boolean;
}

export interface Restraints {
  pauses: Pause[];
  slots: Slot[];
}
