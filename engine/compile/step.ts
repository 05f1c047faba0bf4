// The fields that any step may have.
import { RETRY_FIELDS, STEP_FIELDS, type StepFields } from "../../apis/kinds/step.ts";
import { Problem, type Location, type ProblemData } from "../../apis/problem.ts";
import { anyValue, fields } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { describeType, isMap } from "../../apis/values/value.ts";
import type { Signature } from "../module/module.ts";
import { compileBody } from "./body.ts";
import { givenIn, regrouped, type Compilation } from "./compilation.ts";
import { compileCondition } from "./condition.ts";
import { identityOf } from "./identity.ts";
import type { Retry, Step } from "./model.ts";
import { Parameters } from "./parameters.ts";
import { Problems } from "./problems.ts";
import { compileValue, compileVariables, isTemplated, refuseReserved } from "./value.ts";

const { name, notify, ignoreErrors, timeout, serial, node, env, runAs } = STEP_FIELDS;
const SETTINGS: Signature = {
  name: "step",
  parameters: { name, notify, ignoreErrors, timeout, serial, node, env, runAs },
};
const NO_SETTINGS = new Parameters(SETTINGS, new Sourced(new Map()), new Problems());

const { attempts, every } = RETRY_FIELDS;
const PACE: Signature = { name: "retry", parameters: { attempts, every } };
const RETRY_NAMES = fields(
  Object.fromEntries(Object.keys(RETRY_FIELDS).map((key) => [key, anyValue().optional()])),
);

/**
 * Returns undefined for a step without a module, having checked all the rest of it. The caller
 * sees to the `otherFields`.
 */
export function compileStep(
  written: Sourced,
  compilation: Compilation,
  otherFields: readonly string[] = [],
): Step | undefined {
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
  const literal = <Key extends keyof StepFields>(key: Key): StepFields[Key] => {
    const part = given.get(key);
    return (part && problems.attempt(part.at, () => parseLiteral(key, part))) as StepFields[Key];
  };

  compilation.names.noteNotify(given.get("notify"));
  const settings = entries.filter(([key]) => Object.hasOwn(SETTINGS.parameters, key));
  const envelope = {
    written,
    at: written.at,
    root: compilation.root,
    settings:
      settings.length === 0
        ? NO_SETTINGS
        : new Parameters(SETTINGS, regrouped(settings, written), problems),
    tags: (literal("tags") ?? []).flatMap((tags) => tags.split(",").map((tag) => tag.trim())),
    vars: compileVariables(literal("vars") && given.get("vars"), problems),
    loop: compileLoop(given, literal("as"), problems),
    register: literal("register"),
    when: compileCondition(given.get("when"), problems),
    changedWhen: compileCondition(given.get("changedWhen"), problems),
    failedWhen: compileCondition(given.get("failedWhen"), problems),
    retry: compileRetry(given.get("retry"), problems),
    once: literal("once"),
    isSerial: given.has("serial"),
    isBarrier: literal("barrier") ?? false,
    isSecret: literal("secret") ?? false,
    isKept: literal("keep") ?? false,
    isDelegated: given.has("node"),
    surrounds: given.has("env") || given.has("runAs"),
  };
  const rest = entries.filter(
    ([key]) => !Object.hasOwn(STEP_FIELDS, key) && !otherFields.includes(key),
  );
  const body = problems.attempt(written.at, () => {
    for (const [key] of entries) compilation.ownModules.take(key, compilation.root);
    return compileBody(written, rest, compilation);
  });
  if (!body) return undefined;
  const step = { ...envelope, body, identity: "" };
  step.identity = identityOf(step, compilation.identities);
  return step;
}

function parseLiteral(key: keyof StepFields, part: Sourced): unknown {
  if (key === "tags" && isTemplated(part.value)) {
    throw new Problem({
      code: "InvalidValue",
      message: "a tag cannot be a template",
      remedy: 'Write the tag out, and use "when" for what depends on a variable.',
    });
  }
  if (["once", "barrier", "secret"].includes(key) && isTemplated(part.value)) {
    const message = `"${key}" cannot be a template, since all nodes must agree on it`;
    throw new Problem({ code: "InvalidValue", message, remedy: "Write it out." });
  }
  const value = parseWith<unknown>(STEP_FIELDS[key], part, `step ${key}`);
  if (typeof value === "string" && key !== "once") refuseReserved(value);
  return value;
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

function compileRetry(written: Sourced | undefined, problems: Problems): Retry | undefined {
  if (!written) return undefined;
  problems.attempt(written.at, () => parseWith(RETRY_NAMES, written, "retry"));
  const pace = [...givenIn(written)].filter(([key]) => Object.hasOwn(PACE.parameters, key));
  return {
    pace: new Parameters(PACE, regrouped(pace, written), problems),
    until: compileCondition(written.get("until"), problems),
    at: written.closest(["until"]).at,
  };
}
