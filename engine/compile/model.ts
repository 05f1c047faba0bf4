// A TaskBook once compiled: checked, with each template turned into a function.
import type { StepFields } from "../../apis/kinds/step.ts";
import type { Outlook } from "../../apis/manifests/places.ts";
import type { RolePart } from "../../apis/manifests/roles.ts";
import type { Location } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { Module } from "../module/module.ts";
import type { Condition } from "./condition.ts";
import type { Parameters, StepContext } from "./parameters.ts";
import type { Evaluator, Variables } from "./value.ts";

export interface Step<Does extends Body = Body> {
  written: Sourced;
  at: Location | undefined;
  /** That of its file. A run adds the roles around it. */
  outlook: Outlook;
  body: Does;
  /** Renders to `Settings`. */
  settings: Parameters;
  tags: readonly string[];
  ownTags: readonly string[] | undefined;
  vars: Variables;
  locals: Variables;
  loop: Loop | undefined;
  derive: ReadonlyMap<string, Evaluator> | undefined;
  register: string | undefined;
  when: Condition | undefined;
  whenEach: Condition | undefined;
  changedWhen: Condition | undefined;
  failedWhen: Condition | undefined;
  retry: Retry | undefined;
  once: StepFields["once"];
  isSerial: boolean;
  isBarrier: boolean;
  isSecret: boolean;
  isKept: boolean;
  /** Whether it has `node`. */
  isDelegated: boolean;
  /** Whether it has `env` or `runAs`. */
  surrounds: boolean;
  identity: string;
}

export type Settings = Pick<
  StepFields,
  | "name"
  | "notify"
  | "ignoreErrors"
  | "timeout"
  | "serial"
  | "node"
  | "env"
  | "runAs"
  | "dryRun"
  | "ignoreEach"
>;

export interface Loop extends Pick<StepFields, "indexAs" | "loopAs"> {
  items: Evaluator;
  at: Location | undefined;
  as: string;
  label: Evaluator | undefined;
  keepsGoing: boolean;
}

export interface Retry {
  /** Renders to its `attempts` and `every`. */
  pace: Parameters;
  until: Condition | undefined;
  at: Location | undefined;
}

export type Body = Single | Container;

/** Has one line in the report. */
export type Single = Call | Control;

/** Stands for other steps, which report for themselves. */
export type Container = Group | Include | Role | Flush;

export interface Call<Called extends Module = Module> {
  type: "module";
  module: Called;
  parameters: Parameters;
}

/** Touches nothing on the host. */
export type Control =
  | { type: "set"; values: Variables; templatedNames: ReadonlyMap<string, Evaluator> }
  | LoadVars
  | { type: "stop"; isOn(context: StepContext): boolean }
  | { type: "assert"; that: Condition | undefined; message: TextParameter | undefined }
  | { type: "fail"; message: TextParameter }
  | { type: "log"; message: Evaluator }
  | { type: "output"; values: Evaluator };

export interface LoadVars {
  type: "loadVars";
  path: TextParameter;
  /** The files that it may turn out to read. */
  candidates: readonly string[];
  as: string | undefined;
  isLocal: boolean;
}

export interface Group {
  type: "steps";
  steps: Step[];
  /** Its `key` tells it from the other groups of its file, also after most edits. */
  validate: { step: Step; key: string } | undefined;
  rescue: Step[];
  always: Step[];
}

export interface Include {
  type: "include";
  path: TextParameter;
  /** The files that it may turn out to name. */
  candidates: readonly string[];
}

/** The name of a role, and of those of its files that are not the usual ones. */
export type RoleChoice = { name: string } & Partial<Record<RolePart, string>>;

export interface Role {
  type: "role";
  choose(context: StepContext): RoleChoice;
  /** Its choice, if that holds no template. */
  literal: RoleChoice | undefined;
  at: Location | undefined;
  /** The files of steps and of handlers that it may turn out to name. */
  candidates: readonly string[];
  isPrivate: boolean;
  isUnlessDone: boolean;
}

export interface Flush {
  type: "flushHandlers";
  isOn(context: StepContext): boolean;
}

export interface TextParameter {
  render(context: StepContext): string;
  /** Its text, if that holds no template. */
  literal: string | undefined;
  at: Location | undefined;
}

export interface Handler {
  /** As written, so perhaps a template. */
  name: string;
  /** As written. */
  topics: string[];
  step: Step;
  /** Renders to its topics. */
  listen: Parameters;
}

/** The steps and handlers of a TaskBook, or of a file that it includes. */
export interface Script {
  steps: Step[];
  handlers: Handler[];
}

export interface IncludedFile extends Script {
  path: string;
  /** Undefined if it declares none. A required one has no default. */
  params: { defaults: Variables; required: string[] } | undefined;
}

export function isContainer(step: Step): step is Step<Container> {
  const { type } = step.body;
  return type === "steps" || type === "flushHandlers" || isInclusion(step.body);
}

/** Whether it stands for the steps of a file. */
export function isInclusion(body: Body): body is Include | Role {
  return body.type === "include" || body.type === "role";
}

/** Whether it can be told which file it names before it is reached. */
export function isWrittenOut(body: Include | Role): boolean {
  return (body.type === "role" ? body.literal : body.path.literal) !== undefined;
}

/** These steps and those in their groups, in order. Included files are not entered. */
export function* allSteps(steps: readonly Step[]): Generator<Step> {
  for (const step of steps) {
    yield step;
    if (step.body.type !== "steps") continue;
    const { steps: inner, rescue, always } = step.body;
    yield* allSteps([...inner, ...rescue, ...always]);
  }
}

export function stepsOf({ steps, handlers }: Script): Generator<Step> {
  return allSteps([...steps, ...handlers.map(({ step }) => step)]);
}
