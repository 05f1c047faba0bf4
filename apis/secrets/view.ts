import type { Target } from "../kinds/target.ts";
import type { ProblemData } from "../problem.ts";

/** What a node is told of one Secret of a namespace. It is never written to a disk. */
export interface SecretView {
  name: string;
  /** Empty if the node is not in its target. */
  values: ViewedValue[];
  /** The other nodes that may be given these values. */
  target?: Target;
  /** Why nothing can be looked up in it. */
  problem?: ProblemData;
}

export interface ViewedValue {
  key: string;
  value: string;
  /** Changes when the value does, and says nothing about it. */
  version: string;
}

export interface KeyChange {
  key: string;
  action: "added" | "changed" | "removed";
}
