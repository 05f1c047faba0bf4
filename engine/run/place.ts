import type { Handler } from "../compile/model.ts";
import type { Change, ResourceKind } from "../module/module.ts";
import type { Frame } from "./frame.ts";

/** What a step inherits from the groups and includes around it. */
export interface Place {
  frame: Frame | undefined;
  tags: readonly string[];
  /** Whether it runs whatever `--tags` asks for, as a group's `rescue` and `always` do. */
  isSelected: boolean;
  /** Why all steps here are skipped. */
  skip?: string;
  /** Why a plan cannot tell whether steps here would be reached. */
  doubt?: string;
  /** On the monotonic clock. */
  deadline?: number;
  /** The ids of the handlers that a change here notifies. */
  notified: readonly string[];
  /** The included files that lead here. */
  includes: readonly string[];
  /** Tells this inclusion from others of the same file, and is the same in the next run. */
  lineage: string;
  /** The handlers that steps here mean by a name, nearest first. */
  handlers: readonly (readonly BoundHandler[])[];
  /** Inside a group with `validate`, what has been written so far. */
  written?: Written[];
  isInHandler: boolean;
}

/** A handler, with the variables that it had where it was defined. */
export interface BoundHandler {
  /** Under this it is owed, in this run and in later ones. */
  id: string;
  handler: Handler;
  place: Place;
}

export interface Written {
  kind: ResourceKind;
  change: Change;
  part: string;
  options: unknown;
}

export const OUTERMOST: Place = {
  frame: undefined,
  tags: [],
  isSelected: false,
  notified: [],
  includes: [],
  lineage: "",
  handlers: [],
  isInHandler: false,
};
