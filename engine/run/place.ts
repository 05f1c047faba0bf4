import type { Value } from "../../apis/values/value.ts";
import type { Condition } from "../compile/condition.ts";
import type { Handler, Step } from "../compile/model.ts";
import type { Forecast } from "./forecast.ts";
import type { Frame } from "./frame.ts";
import type { Commons } from "./roles/commons.ts";
import type { Scope } from "./scope.ts";
import type { Surrounder } from "./surroundings.ts";

/** What a step inherits from the groups and includes around it. */
export interface Place {
  frame: Frame | undefined;
  tags: readonly string[];
  /** Whether it runs whatever `--tags` asks for, as a group's `rescue` and `always` do. */
  isSelected: boolean;
  /** From `whenEach`, outermost first. */
  conditions: readonly Condition[];
  /** From `ignoreEach`. */
  ignoresErrors?: boolean;
  /** That of the role around it. */
  commons?: Commons;
  /** Under `dryRun`: what the host is taken to be. */
  dryRun?: Forecast;
  /** Why all steps here are skipped. */
  skip?: string;
  /** Why a plan cannot tell whether steps here would be reached. */
  doubt?: string;
  /** On the run's working clock. */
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
  isVerifying: boolean;
  /** Whether something around it answers a failure, so that a retry has to start there. */
  isGuarded: boolean;
  /** Says how far a node has got, in a way that can be compared with other nodes. */
  position: readonly number[];
  /** Names this turn of a step alike on all nodes, whichever other steps and items they have had. */
  path: string;
  /** Tells the times apart that one run comes to a path: by a flush, or by a group's `retry`. */
  round: string;
  /** Those of the serial steps that it is in, outermost first. */
  seats: readonly Seat[];
  /** Whether this node runs it for all. */
  isOnce: boolean;
  isSecret: boolean;
  /** The node that carries out steps here, by `node`. */
  delegate?: string;
  /** The groups and includes around it that have `env` or `runAs`, outermost first. */
  surrounders: readonly Surrounder[];
  /** The turns that follow this one in its list or its loop, up to the next loop. */
  upcoming?: () => Iterable<Upcoming>;
}

/** A step, or an item of a loop, that comes later. */
export interface Upcoming {
  step: Step;
  scope: Scope;
  place: Place;
  item?: Value;
}

/** A node's turn in a serial step. */
export interface Seat {
  key: string;
  step: Step;
  scope: Scope;
  isTaken: boolean;
}

/** In a position, these come after every step, item and attempt of what they belong to. */
export const STAGES = { validate: 2 ** 30, rescue: 2 ** 30 + 1, always: 2 ** 30 + 2, end: 2 ** 31 };

export function within(place: Place, part: number): Place {
  return { ...place, position: [...place.position, part] };
}

/** The place of a list's step, with what the step itself adds. */
export function placeOf(step: Step, index: number, outer: Place): Place {
  const place = within(outer, index);
  if (step.tags.length > 0) place.tags = [...outer.tags, ...step.tags];
  place.path += step.identity;
  place.isSecret ||= step.isSecret;
  return place;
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
  conditions: [],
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
  isVerifying: false,
  isGuarded: false,
  position: [],
  path: "",
  round: "",
  seats: [],
  surrounders: [],
  isOnce: false,
  isSecret: false,
};
