import { STEP_FIELDS, type StepFields } from "../../apis/kinds/step.ts";
import type { Location, ProblemData } from "../../apis/problem.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import { Sourced } from "../../apis/values/source.ts";
import { describeType, isMap, type Value } from "../../apis/values/value.ts";
import type { Read } from "../job.ts";
import type { Module, Signature } from "../module/module.ts";
import { compileCondition, type Condition } from "./condition.ts";
import type { BookFiles } from "./files.ts";
import { Parameters } from "./parameters.ts";
import { Problems } from "./problems.ts";
import { compileValue, compileVariables, isTemplated, refuseReserved } from "./value.ts";
import type { Evaluator, Variables } from "./value.ts";

export interface Step {
  written: Sourced;
  at: Location | undefined;
  module: Module;
  parameters: Parameters;
  /** Renders to `Settings`. */
  settings: Parameters;
  vars: Variables;
  loop: { items: Evaluator; at: Location | undefined; as: string } | undefined;
  register: string | undefined;
  when: Condition | undefined;
  changedWhen: Condition | undefined;
  failedWhen: Condition | undefined;
}

export type Settings = Pick<StepFields, "name" | "notify" | "ignoreErrors" | "timeout">;

export interface Compilation {
  modules: ReadonlyMap<string, Module>;
  files: BookFiles;
  reads: Set<Read>;
  problems: Problems;
}

const { name, notify, ignoreErrors, timeout } = STEP_FIELDS;
const SETTINGS: Signature = { name: "step", parameters: { name, notify, ignoreErrors, timeout } };
const NO_SETTINGS = new Parameters(SETTINGS, new Sourced(new Map()), new Problems());

/** Parts of the TaskBook language that this version does not have. They are never guessed at. */
const UNSUPPORTED = new Set([
  ...["tags", "retry", "secret", "serial", "barrier", "once", "node"],
  ...["set", "assert", "fail", "log", "include", "loadVars", "flushHandlers"],
  ...["steps", "rescue", "always"],
]);

/** Returns undefined for a step without a module, having checked all the rest of it. */
export function compileStep(written: Sourced, compilation: Compilation): Step | undefined {
  const { problems } = compilation;
  if (!isMap(written.value)) {
    problems.add({
      code: "InvalidValue",
      at: written.at,
      message: `a step is a map, but this is ${describeType(written.value)}`,
      remedy: "Write it like `- command: uptime`.",
    });
    return undefined;
  }

  const entries = written.entries();
  const given = new Map(entries.filter(([, part]) => part.value !== null));
  const literal = <Key extends "as" | "register" | "vars">(key: Key): StepFields[Key] => {
    const part = given.get(key);
    const parse = (input: Sourced): unknown => {
      const value = parseWith<unknown>(STEP_FIELDS[key], input, `step ${key}`);
      if (typeof value === "string") refuseReserved(value);
      return value;
    };
    return (part && problems.attempt(part.at, () => parse(part))) as StepFields[Key];
  };

  const settings = entries.filter(([key]) => Object.hasOwn(SETTINGS.parameters, key));
  const envelope = {
    written,
    at: written.at,
    settings:
      settings.length === 0
        ? NO_SETTINGS
        : new Parameters(SETTINGS, mapOf(settings, written), problems),
    vars: compileVariables(literal("vars") && given.get("vars"), problems),
    loop: compileLoop(given, literal("as"), problems),
    register: literal("register"),
    when: compileCondition(given.get("when"), problems),
    changedWhen: compileCondition(given.get("changedWhen"), problems),
    failedWhen: compileCondition(given.get("failedWhen"), problems),
  };
  const [call] = findCalls(written, entries, compilation).map(([module, part]) => ({
    module,
    parameters: compileCall(module, part, compilation),
  }));
  return call && { ...envelope, ...call };
}

function compileLoop(
  given: Map<string, Sourced>,
  as: string | undefined,
  problems: Problems,
): Step["loop"] {
  const loop = given.get("loop");
  if (loop && !Array.isArray(loop.value) && (isMap(loop.value) || !isTemplated(loop.value))) {
    problems.add(notAList(loop.value, loop.at));
  }
  if (!loop && as !== undefined) {
    problems.add({
      code: "InvalidValue",
      at: given.get("as")?.keyAt,
      message: '"as" names the item of a loop, but this step has no "loop"',
      remedy: 'Add "loop", or remove "as".',
    });
  }
  return loop && { items: compileValue(loop, problems), at: loop.at, as: as ?? "item" };
}

export function notAList(value: unknown, at: Location | undefined): ProblemData {
  return {
    code: "InvalidValue",
    at,
    message: `step loop: expected a list, found ${describeType(value)}`,
    remedy: 'Write a list, or a template that yields one: "{{ users }}", "{{ map | dict2items }}".',
  };
}

function findCalls(
  step: Sourced,
  entries: [string, Sourced][],
  { modules, problems }: Compilation,
): [Module, Sourced][] {
  const calls: [Module, Sourced][] = [];
  const unknown: [string, Sourced][] = [];
  for (const [key, part] of entries) {
    const module = modules.get(key);
    if (module) calls.push([module, part]);
    else if (!Object.hasOwn(STEP_FIELDS, key)) unknown.push([key, part]);
  }

  const [first, second] = calls;
  for (const [key, { keyAt }] of unknown) {
    problems.add({ code: "UnknownField", at: keyAt, ...explainKey(key, first?.[0], modules) });
  }
  if (first && second) {
    problems.add({
      code: "InvalidValue",
      at: second[1].keyAt,
      message: `this step has two modules, "${first[0].name}" and "${second[0].name}"`,
      remedy: 'Start a new step with "- " for each.',
    });
  } else if (!first && unknown.length === 0) {
    const remedy = didYouMean("", modules.keys());
    problems.add({ code: "InvalidValue", at: step.at, message: "this step has no module", remedy });
  }
  return calls;
}

function explainKey(
  key: string,
  module: Module | undefined,
  modules: ReadonlyMap<string, Module>,
): { message: string; remedy: string } {
  if (UNSUPPORTED.has(key)) {
    return { message: `this version of tend does not support "${key}"`, remedy: "Remove it." };
  }
  const fieldNames = Object.keys(STEP_FIELDS);
  const noField = `a step has no field "${key}"`;
  if (module && Object.hasOwn(module.parameters, key)) {
    return { message: noField, remedy: `Move it inside "${module.name}".` };
  }
  const meant = nearest(key, [...modules.keys(), ...fieldNames]);
  return module || (meant !== undefined && !modules.has(meant))
    ? { message: noField, remedy: didYouMean(key, fieldNames) }
    : { message: `there is no module "${key}"`, remedy: didYouMean(key, modules.keys()) };
}

function compileCall(module: Module, part: Sourced, compilation: Compilation): Parameters {
  const { files, reads, problems } = compilation;
  const { shorthand, syntax = {} } = module;
  const isBare = shorthand !== undefined && !isMap(part.value);
  const written = isBare ? mapOf([[shorthand, part]], part) : part;
  const parameters = new Parameters(module, written, problems);

  for (const [name, form] of Object.entries(syntax)) {
    const path = parameters.literal[name];
    if (typeof path !== "string" || (form !== "file" && form !== "templateFile")) continue;
    problems.attempt(written.get(name)?.at, () =>
      form === "file"
        ? files.require(path, "files", reads)
        : files.template(files.require(path, "templates", reads)),
    );
  }
  return parameters;
}

/** A map that stands where `whole` does, of entries that keep their own places. */
function mapOf(entries: [string, Sourced][], whole: Sourced): Sourced {
  const value = new Map<string, Value>(entries.map(([key, part]) => [key, part.value]));
  if (!whole.source) return new Sourced(value);

  const { file, positions } = whole.source;
  const parts = entries.flatMap(([, { source }]) => {
    const own = source?.positions ?? positions;
    return [own, own];
  });
  const source = { file, positions: [positions[0], positions[1], ...parts] as typeof positions };
  return new Sourced(value, source, whole.keyAt);
}
