// What a module is. The engine derives the plan, the diff and the journal from these definitions.
import type { ProblemData } from "../../apis/problem.ts";
import type { Documented } from "../../apis/schema/documented.ts";
import type { Fields, Schema } from "../../apis/schema/fields.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Host } from "./host.ts";
import type { Overlay } from "./overlay.ts";

export type Shape = Record<string, Schema<unknown>>;
export type Presence = "present" | "absent";

/**
 * How a parameter's text is read, where that is more than an ordinary template.
 * - `words`, `script`: a command line or a shell script, in which each value is quoted.
 * - `path`: with `state: absent`, no value in it may be empty.
 * - `templateFile`, `file`: names one of the TaskBook's files, which must exist.
 */
export type Syntax = "words" | "script" | "path" | "templateFile" | "file";

/** The parameters of a step, and the rules that span several of them. */
export interface Signature<Parameters extends Shape = Shape> {
  name: string;
  parameters: Parameters;
  syntax?: Record<string, Syntax>;
  /** Sets of parameters of which at most one may be given. */
  exclusive?: string[][];
  /** Sets of which at least one must be given, always or in one state. */
  needs?: { anyOf: string[]; state?: Presence }[];
}

/** Its example is a list of steps. */
interface Definition<Parameters extends Shape> extends Signature<Parameters>, Documented {
  /** Describes each field that it adds to a registered result. */
  result?: Record<string, string>;
  /** The first of these parameters that is given labels a step that has no name. */
  subject: string[];
  /** The parameter that bare text stands for, as in `command: uptime`. */
  shorthand?: string;
  /**
   * What the step may alter when a plan cannot tell how, so that later steps do not trust it.
   * It is given only the parameters that could be rendered.
   */
  reach?(spec: Partial<Fields<Parameters>>, host: Host): Resource[];
}

/** A null state is a resource that does not exist. */
export interface Change<State = unknown> {
  id: string;
  before: State | null;
  after: State | null;
}

/** A change as a person reads it: lines about it, and the two contents to compare, if any. */
export interface ChangeView {
  lines: string[];
  contents?: { before: Buffer | null; after: Buffer | null };
}

/**
 * A kind of thing on a host, shared by all modules that manage parts of it. States are plain data
 * and Buffers, with one spelling for each meaning: they are compared, and kept in the journal.
 */
export interface ResourceKind<State = unknown, Options = unknown> {
  name: string;
  read(id: string, host: Host): State | null | Promise<State | null>;
  /** Either makes the change durably, or throws with the resource as it was. */
  write(change: Change<State>, host: Host, options: Options | undefined): Promise<void>;
  /** A group that fails its `validate` takes back its changes to the kinds that have this. */
  undo?: {
    /** Says why a change that is about to be made could not be taken back, if it could not. */
    obstacle(change: Change<State>): string | undefined;
    /** The change may have been made only in part, or not at all. */
    restore(change: Change<State>, host: Host, options: Options | undefined): Promise<void>;
  };
  view(change: Change<State>): ChangeView;
  /** Notes what a change that is only planned would do to other resources of this kind. */
  foresee?(change: Change<State>, overlay: Overlay<State>): void;
}

export interface Resource {
  kind: ResourceKind;
  id: string;
}

/** What one step asks of one part of one resource. */
export interface Claim<Wish = unknown, Options = unknown> {
  id: string;
  /** Which part, such as `content` or one line. Claims on different parts do not conflict. */
  part: string;
  wish: Wish;
  /** How to write, which is no part of the state. */
  options?: Options;
}

/** The files that travel with the TaskBook. */
export interface StepFiles {
  read(path: string): Buffer;
  /** Renders a template with the step's variables. */
  render(path: string): string;
}

export interface ResourceModule<
  Parameters extends Shape = Shape,
  State = unknown,
  Wish = unknown,
  Options = unknown,
> extends Definition<Parameters> {
  type: "resource";
  kind: ResourceKind<State, Options>;
  /** Resolves names and files, changing nothing. The claims are made in order, one a resource. */
  claims(
    spec: Fields<Parameters>,
    host: Host,
    files: StepFiles,
  ): Claim<Wish, Options>[] | Promise<Claim<Wish, Options>[]>;
  /** Pure. It keeps all of the current state that the wish does not speak of. */
  want(wish: Wish, current: State | null, id: string): State | null;
}

/** What an action found or did. `values` become the fields of its registered result. */
export interface Finding {
  values: ValueMap;
  note?: string;
  problem?: ProblemData;
}

/** Something done that cannot be undone. One that only reads is a query, which plans run too. */
export interface ActionModule<Parameters extends Shape = Shape> extends Definition<Parameters> {
  type: "action";
  /** The field of its result that a computed value takes. The default is the whole result. */
  output?: string;
  /** The parameters that its `guard` goes by. */
  guardedBy?: string[];
  isQuery(spec: Fields<Parameters>): boolean;
  /** Completes "would ...", such as `run: make install`. */
  describe(spec: Fields<Parameters>): string;
  /** Changes nothing. Returns a finding if there is no need to perform the action. */
  guard?(spec: Fields<Parameters>, host: Host): Promise<Finding | undefined>;
  perform(spec: Fields<Parameters>, host: Host): Promise<Finding>;
}

export type Module = ResourceModule | ActionModule;

/** Infers a definition's types from its parameters, and hides them from the engine. */
export function defineResource<Parameters extends Shape, State, Wish, Options>(
  definition: Omit<ResourceModule<Parameters, State, Wish, Options>, "type">,
): Module {
  return { type: "resource", ...definition };
}

export function defineAction<Parameters extends Shape>(
  definition: Omit<ActionModule<Parameters>, "type">,
): Module {
  return { type: "action", ...definition };
}
