// The package's `tend/module`: all that a user's own module sees of tend. It only ever grows.

export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** What a module's functions are given for each type of parameter. */
export interface ParameterTypes {
  text: string;
  /** An absolute path. */
  path: string;
  integer: number;
  boolean: boolean;
  /** In milliseconds. */
  duration: number;
  list: string[];
  map: Record<string, string>;
  any: Json;
}

/** Write it out in full: tend reads it without running the module. */
export interface Parameter {
  /** The default is `text`. */
  type?: keyof ParameterTypes;
  /** The only texts that it takes. */
  choices?: readonly string[];
  required?: boolean;
  /** As a step would write it. */
  default?: unknown;
  description?: string;
}

export type Parameters = Record<string, Parameter>;

type ValueOf<Declared> = Declared extends { choices: readonly (infer Choice)[] }
  ? Choice
  : Declared extends { type: infer Type extends keyof ParameterTypes }
    ? ParameterTypes[Type]
    : string;

/** The parameters of one step, rendered and checked. */
export type Given<Declared extends Parameters> = {
  -readonly [Name in keyof Declared]: Declared[Name] extends
    { required: true } | { default: unknown }
    ? ValueOf<Declared[Name]>
    : ValueOf<Declared[Name]> | undefined;
};

export interface RunOptions {
  cwd?: string;
  /** Added to tend's own environment. */
  env?: Record<string, string>;
  stdin?: string;
  /** The exit statuses that do not throw. The default is `[0]`. */
  accept?: number[];
}

export interface Host {
  /** Runs a program with no shell, and ends it with all its children at the step's time limit. */
  run(
    argv: string[],
    options?: RunOptions,
  ): Promise<{ rc: number; stdout: string; stderr: string }>;
  /** Fires at the step's time limit, when the run is cancelled, or when the call has ended. */
  signal: AbortSignal;
}

/** A null state is a resource that does not exist. */
export interface Change<State> {
  id: string;
  before: State | null;
  after: State | null;
}

type Eventually<Result> = Result | Promise<Result>;

interface Declaration<Declared extends Parameters> {
  summary?: string;
  /** The first labels a step that has no name. */
  parameters?: Declared;
}

/** A state is JSON data, with one spelling for each meaning. */
export interface Resource<Declared extends Parameters, State> extends Declaration<Declared> {
  /** Names the resource that a step is about. */
  id(given: Given<Declared>): string;
  /** Names the part of it, if steps manage different parts of one resource. */
  part?(given: Given<Declared>): string;
  /** Changes nothing. */
  read(id: string, host: Host): Eventually<State | null | undefined>;
  /** Pure. It keeps all of the current state that the step does not speak of. */
  want(given: Given<Declared>, current: NoInfer<State> | null): NoInfer<State> | null;
  /** Revert and prune call it too, with the two sides swapped. */
  write(change: Change<NoInfer<State>>, host: Host): Eventually<unknown>;
  /** The files whose change may mean that the resource has drifted. */
  watched?(id: string): string[];
  /** The lines of its diff. The default shows each field that differs. */
  view?(change: Change<NoInfer<State>>): string[];
}

export interface Action<Declared extends Parameters> extends Declaration<Declared> {
  /** Completes "would ...", in a plan. */
  describe?(given: Given<Declared>): string;
  /** Changes nothing. If it is true, the step is unchanged. */
  isDone?(given: Given<Declared>, host: Host): Eventually<boolean>;
  /** It may return an object, whose fields `register` keeps. */
  perform(given: Given<Declared>, host: Host): Eventually<unknown>;
}

export interface Query<Declared extends Parameters> extends Declaration<Declared> {
  /** Changes nothing. `register` keeps the fields that it returns. */
  ask(given: Given<Declared>, host: Host): Eventually<object>;
}

/** Something that should be a certain way. It gets plan, diff, drift repair, prune and revert. */
export function defineResource<const Declared extends Parameters, State>(
  resource: Resource<Declared, State>,
): Resource<Declared, State> {
  return resource;
}

/** Something done that cannot be undone. A plan does not perform it. */
export function defineAction<const Declared extends Parameters>(
  action: Action<Declared>,
): Action<Declared> {
  return action;
}

/** Something looked up. A plan asks it too. */
export function defineQuery<const Declared extends Parameters>(
  query: Query<Declared>,
): Query<Declared> {
  return query;
}
