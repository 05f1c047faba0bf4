// What holds runs back until someone lifts it. `-o json` prints these shapes.
import type { Reference } from "./object.ts";

/** Of a TaskBook or a Node. */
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
