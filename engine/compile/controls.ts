// The steps that the engine carries out itself.
import {
  ASSERTION_FIELDS,
  CONTROL_STEPS,
  GROUP_FIELDS,
  LOAD_VARS_FIELDS,
} from "../../apis/kinds/control-steps.ts";
import type { ControlName } from "../../apis/kinds/control-steps.ts";
import { anyValue, fields, text, type Schema } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { isMap, textOf } from "../../apis/values/value.ts";
import type { Signature } from "../module/module.ts";
import { givenIn, regrouped, type Compilation } from "./compilation.ts";
import { compileCondition } from "./condition.ts";
import { misplacedFlush } from "./handlers.ts";
import { MISPLACED_STOP } from "./misplaced.ts";
import {
  allSteps,
  type Body,
  type Group,
  type LoadVars,
  type Step,
  type TextParameter,
} from "./model.ts";
import { Parameters } from "./parameters.ts";
import type { Problems } from "./problems.ts";
import { compileRepositoryInclude } from "./repository-include.ts";
import { compileRole } from "./roles.ts";
import { strayShellOperator } from "./shell-words.ts";
import { compileValue, compileVariables, isTemplated, refuseReserved } from "./value.ts";

const ASSERTION_NAMES = fields({ that: anyValue(), message: anyValue().optional() });

const LOAD_VARS_OPTIONS = fields({ ...LOAD_VARS_FIELDS, path: anyValue() });

const signatureOf = (owner: string, name: string, schema: Schema<unknown>): Signature => ({
  name: owner,
  parameters: { [name]: schema },
});
const SIGNATURES = {
  include: signatureOf("step", "include", text()),
  loadVars: signatureOf("step", "loadVars", text()),
  stop: signatureOf("step", "stop", CONTROL_STEPS.stop),
  fail: signatureOf("step", "fail", CONTROL_STEPS.fail),
  flushHandlers: signatureOf("step", "flushHandlers", CONTROL_STEPS.flushHandlers),
  message: signatureOf("assert", "message", ASSERTION_FIELDS.message),
};

export function compileControl(
  type: ControlName,
  part: Sourced,
  step: Sourced,
  compilation: Compilation,
): Body | undefined {
  const { problems } = compilation;
  switch (type) {
    case "steps":
      return compileGroup(step, compilation);
    case "include": {
      if (isMap(part.value)) return compileRepositoryInclude(part, compilation);
      const candidates = referTo(type, part, compilation);
      return { type, path: compileText(type, part, problems), candidates };
    }
    case "role":
      return compileRole(part, compilation);
    case "loadVars":
      return compileLoadVars(part, compilation);
    case "stop":
    case "flushHandlers": {
      const flag = new Parameters(SIGNATURES[type], regrouped([[type, part]], part), problems);
      return { type, isOn: (context) => flag.renderOne(type, context) === true };
    }
    case "set":
      return compileSet(part, problems);
    case "assert": {
      problems.attempt(part.at, () => parseWith(ASSERTION_NAMES, part, "assert"));
      const given = givenIn(part);
      const message = given.get("message");
      return {
        type,
        that: compileCondition(given.get("that"), problems),
        message: message && compileText("message", message, problems),
      };
    }
    case "fail":
      return { type, message: compileText(type, part, problems) };
    case "log":
      return { type, message: compileValue(part, problems) };
    case "output":
      problems.attempt(part.at, () => parseWith(CONTROL_STEPS.output, part, "output"));
      return { type, values: compileValue(part, problems) };
  }
}

function compileLoadVars(part: Sourced, compilation: Compilation): LoadVars | undefined {
  const { problems } = compilation;
  const written = isMap(part.value) ? part : regrouped([["path", part]], part);
  const options = problems.attempt(part.at, () => {
    const parsed = parseWith(LOAD_VARS_OPTIONS, written, "loadVars");
    refuseReserved(parsed.as ?? "");
    return parsed;
  });
  const path = written.get("path");
  if (!options || !path) return undefined;
  return {
    type: "loadVars",
    candidates: referTo("loadVars", path, compilation),
    path: compileText("loadVars", path, problems),
    as: options.as,
    isLocal: options.locals ?? false,
  };
}

function compileSet(part: Sourced, problems: Problems): Body {
  problems.attempt(part.at, () => parseWith(CONTROL_STEPS.set, part, "set"));
  const templatedNames = new Map(
    part
      .entries()
      .filter(([name]) => isTemplated(name))
      .map(([name, { source }]) => [name, compileValue(new Sourced(name, source), problems)]),
  );
  return { type: "set", values: compileVariables(part, problems), templatedNames };
}

function compileGroup(step: Sourced, compilation: Compilation): Group {
  const given = givenIn(step);
  const [steps = [], rescue = [], always = []] = ["steps", "rescue", "always"].map((key) => {
    const part = key === "steps" ? step.get(key) : given.get(key);
    if (!part) return [];
    compilation.problems.attempt(part.at, () => parseWith(CONTROL_STEPS.steps, part, key));
    return compilation.compileSteps(part);
  });
  const command = given.get("validate");
  const validate = command && compileValidation(command, steps, compilation);
  return { type: "steps", steps, validate, rescue, always };
}

function compileValidation(
  command: Sourced,
  steps: Step[],
  compilation: Compilation,
): Group["validate"] {
  const { problems, validations } = compilation;
  for (const { body, at } of allSteps(steps)) {
    if (body.type === "flushHandlers") problems.add({ ...misplacedFlush("validate"), at });
    if (body.type === "stop") problems.add({ ...MISPLACED_STOP, at });
  }
  const isMisshapen = Array.isArray(command.value) || isMap(command.value);
  if (isMisshapen)
    problems.attempt(command.at, () => parseWith(GROUP_FIELDS.validate, command, "validate"));
  const stray = strayShellOperator(command);
  if (stray) problems.add(stray);
  const step = isMisshapen || stray ? undefined : compilation.compileStep(validationStep(command));

  const text = textOf(command.value) ?? "";
  const count = (validations.get(text) ?? 0) + 1;
  validations.set(text, count);
  return step && { step, key: `${count} ${text}` };
}

function validationStep(run: Sourced): Sourced {
  const line = typeof run.value === "string" ? run.value : "";
  const name = new Sourced(`validate ${line}`, run.source);
  const parameters = regrouped(
    [
      ["run", run],
      ["readOnly", new Sourced(true)],
    ],
    run,
  );
  return regrouped(
    [
      ["name", name],
      ["command", parameters],
    ],
    run,
  );
}

function referTo(use: "include" | "loadVars", part: Sourced, compilation: Compilation): string[] {
  const path = textOf(part.value);
  return path === undefined ? [] : compilation.refer(use, path, isTemplated(part.value), part.at);
}

function compileText(
  name: keyof typeof SIGNATURES,
  part: Sourced,
  problems: Problems,
): TextParameter {
  const parameters = new Parameters(SIGNATURES[name], regrouped([[name, part]], part), problems);
  return {
    render: (context) => textOf(parameters.renderOne(name, context)) ?? "",
    literal: textOf(parameters.literal[name]),
    at: part.at,
  };
}
