// Finds the one thing that a step does: a module, or a control step.
import { CONTROL_STEPS, GROUP_FIELDS, type ControlName } from "../../apis/kinds/control-steps.ts";
import { STEP_FIELDS } from "../../apis/kinds/step.ts";
import { MAX_PROBLEMS_REPORTED } from "../../apis/limits.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap, textOf } from "../../apis/values/value.ts";
import { formOf, type Module, type Syntax } from "../module/module.ts";
import type { ModuleSet } from "../module/module-set.ts";
import { regrouped, type Compilation } from "./compilation.ts";
import { compileControl } from "./controls.ts";
import type { Body, Call } from "./model.ts";
import { Parameters } from "./parameters.ts";
import { refuseMisplacedValues, strayShellOperator } from "./shell-words.ts";
import { isTemplated } from "./value.ts";

/** What people bring from Ansible, and what it is here. */
const ANSIBLE_KEYS = new Map([
  ["template", '"file: {path, template}"'],
  ["copy", '"file: {path, source}"'],
  ["lineinfile", '"line"'],
  ["become_user", '"runAs"'],
  ["environment", '"env"'],
  ["block", '"steps"'],
  ["debug", '"log"'],
  ["set_fact", '"set"'],
  ["include_tasks", '"include"'],
  ["import_tasks", '"include"'],
  ["include_role", '"role"'],
  ["import_role", '"role"'],
  ["check_mode", '"dryRun"'],
  ["include_vars", '"loadVars"'],
  ["meta", '"flushHandlers: true"'],
  ["with_items", '"loop"'],
  ["loop_control", '"as"'],
  ["run_once", '"once"'],
  ["delegate_to", '"node"'],
  ["throttle", '"serial"'],
  ["no_log", '"secret"'],
  ...["until", "retries", "delay"].map(
    (key) => [key, '"retry: {until, attempts, every}"'] as const,
  ),
]);

/** `entries` are those of the step that are not its ordinary fields. */
export function compileBody(
  step: Sourced,
  entries: [string, Sourced][],
  compilation: Compilation,
): Body | undefined {
  const { modules, problems } = compilation;
  const isVerb = (key: string): boolean => modules.has(key) || isControl(key);
  const verbs = entries.filter(([key]) => isVerb(key));
  const [first, second] = verbs;
  const isGroup = verbs.some(([key]) => key === "steps");
  const unknown = entries.filter(
    ([key]) => !isVerb(key) && !(isGroup && Object.hasOwn(GROUP_FIELDS, key)),
  );

  for (const [key, { keyAt }] of unknown.slice(0, MAX_PROBLEMS_REPORTED)) {
    problems.add({ code: "UnknownField", at: keyAt, ...explainKey(key, first?.[0], modules) });
  }
  if (first && second) {
    problems.add({
      code: "InvalidValue",
      at: second[1].keyAt,
      message: `this step has two modules, "${first[0]}" and "${second[0]}"`,
      remedy: 'Start a new step with "- " for each.',
    });
  } else if (!first && unknown.length === 0) {
    const remedy = step.get("barrier")
      ? 'Put "barrier: true" on the step that all nodes must have finished.'
      : didYouMean("", modules.names());
    problems.add({ code: "InvalidValue", at: step.at, message: "this step has no module", remedy });
  }

  const [body] = verbs.map(([key, part]) => {
    const module = modules.get(key);
    return module
      ? compileCall(module, part, compilation)
      : compileControl(key as ControlName, part, step, compilation);
  });
  return body;
}

function isControl(key: string): key is ControlName {
  return Object.hasOwn(CONTROL_STEPS, key);
}

function explainKey(
  key: string,
  verb: string | undefined,
  modules: ModuleSet,
): { message: string; remedy: string } {
  const noField = `a step has no field "${key}"`;
  if (Object.hasOwn(modules.get(verb ?? "")?.parameters ?? {}, key)) {
    return { message: noField, remedy: `Move it inside "${verb ?? ""}".` };
  }
  if (Object.hasOwn(GROUP_FIELDS, key)) {
    return { message: `only a group has "${key}"`, remedy: 'Put the step under "steps".' };
  }
  if (key === "listen") {
    return { message: 'only a handler has "listen"', remedy: 'Move the step to "handlers".' };
  }
  const counterpart = ANSIBLE_KEYS.get(key);
  if (counterpart) return { message: noField, remedy: `In tend that is ${counterpart}.` };

  const verbs = [...modules.names(), ...Object.keys(CONTROL_STEPS)];
  const fieldNames = Object.keys(
    verb === "steps" ? { ...STEP_FIELDS, ...GROUP_FIELDS } : STEP_FIELDS,
  );
  const meant = nearest(key, [...verbs, ...fieldNames]);
  return verb !== undefined || (meant !== undefined && !verbs.includes(meant))
    ? { message: noField, remedy: didYouMean(key, fieldNames) }
    : { message: `there is no module "${key}"`, remedy: didYouMean(key, verbs) };
}

function compileCall(named: Module, part: Sourced, compilation: Compilation): Call {
  const module = formOf(named, (name) => isMap(part.value) && part.value.has(name));
  const { shorthand, syntax = {} } = module;
  const isBare = shorthand !== undefined && !isMap(part.value);
  const written = isBare ? regrouped([[shorthand, part]], part) : part;
  const parameters = new Parameters(module, written, compilation.problems);

  for (const [name, form] of Object.entries(syntax)) {
    const parameter = written.get(name);
    if (parameter) checkSyntax(name, form, parameter, compilation);
  }
  return { type: "module", module, parameters };
}

function checkSyntax(name: string, form: Syntax, written: Sourced, compilation: Compilation): void {
  const { problems } = compilation;
  const { value, at } = written;
  const stray = form === "words" ? strayShellOperator(written) : undefined;
  // A check that passes for the wrong reason lets a broken file through.
  if (stray && name === "validate") problems.add(stray);
  else if (stray) problems.warnings.push(stray);
  if (form === "script") problems.attempt(at, () => refuseMisplacedValues(written));

  const folder = form === "folder" && !isTemplated(value) ? textOf(value) : undefined;
  if (folder !== undefined) compilation.referToFolder(folder, at);
  const path = form === "file" || form === "templateFile" ? textOf(value) : undefined;
  const use = form === "file" ? "source" : "template";
  if (path !== undefined) compilation.refer(use, path, isTemplated(value), at);
}
