import type { Handler } from "../compile/model.ts";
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
  /** Leads to the step whose place this is, and outlasts edits, which a lineage does not. */
  trail: string;
  /** The handlers that steps here mean by a name, nearest first. */
  handlers: readonly HandlerList[];
  /** Whether a group around it has `validate`. */
  isValidated: boolean;
  /** Whether a group or include around it has `retry`. */
  isRetried: boolean;
  isInHandler: boolean;
  isInRescue: boolean;
}

/** A handler, with the variables that it had where it was defined. */
export interface BoundHandler {
  /** Under this it is owed, in this run and in later ones. */
  id: string;
  /** How many the run had met before it. */
  number: number;
  handler: Handler;
  place: Place;
}

/** The handlers of a TaskBook, or of one inclusion of a file. */
export interface HandlerList {
  /** In order, by their names as written. */
  byName: Map<string, BoundHandler>;
  /** Those whose names are templates. */
  templated: BoundHandler[];
}

export const OUTERMOST: Place = {
  frame: undefined,
  tags: [],
  isSelected: false,
  notified: [],
  includes: [],
  lineage: "",
  trail: "",
  handlers: [],
  isValidated: false,
  isRetried: false,
  isInHandler: false,
  isInRescue: false,
};
