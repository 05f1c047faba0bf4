// The fields that any step may have.
import { RETRY_FIELDS, STEP_FIELDS, type StepFields } from "../../apis/kinds/step.ts";
import { rootOf } from "../../apis/manifests/repository-includes.ts";
import { Problem } from "../../apis/problem.ts";
import { anyValue, fields } from "../../apis/schema/fields.ts";
import { parseWith } from "../../apis/schema/validate.ts";
import { Sourced } from "../../apis/values/source.ts";
import { describeType, isMap } from "../../apis/values/value.ts";
import type { Signature } from "../module/module.ts";
import { compileBody } from "./body.ts";
import { givenIn, regrouped, type Compilation } from "./compilation.ts";
import { compileCondition } from "./condition.ts";
import { identityOf } from "./identity.ts";
import { compileLoop } from "./loop.ts";
import { misplacedFields } from "./misplaced.ts";
import type { Retry, Step } from "./model.ts";
import { Parameters } from "./parameters.ts";
import { Problems } from "./problems.ts";
import { compileValue, compileVariables, isTemplated, refuseReserved } from "./value.ts";

const { name, notify, ignoreErrors, timeout, serial, node, env, runAs, dryRun, ignoreEach } =
  STEP_FIELDS;
const SETTINGS: Signature = {
  name: "step",
  parameters: { name, notify, ignoreErrors, timeout, serial, node, env, runAs, dryRun, ignoreEach },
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

  const { outlook } = compilation.files;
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
    outlook,
    settings:
      settings.length === 0
        ? NO_SETTINGS
        : new Parameters(SETTINGS, regrouped(settings, written), problems),
    tags: splitTags(literal("tags")) ?? [],
    ownTags: splitTags(literal("ownTags")),
    vars: compileVariables(literal("vars") && given.get("vars"), problems),
    locals: compileVariables(literal("locals") && given.get("locals"), problems),
    loop: compileLoop(given, literal, problems),
    derive: compileDerived(literal("derive") && given.get("derive"), problems),
    register: literal("register"),
    when: compileCondition(given.get("when"), problems),
    whenEach: compileCondition(given.get("whenEach"), problems),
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
    const root = rootOf(outlook.roots[0] ?? "");
    for (const [key] of entries) compilation.ownModules.take(key, root);
    return compileBody(written, rest, compilation);
  });
  if (!body) return undefined;
  problems.add(...misplacedFields(given, body));
  const step = Object.assign(envelope, { body, identity: "" });
  step.identity = identityOf(step, compilation.identities);
  return step;
}

function parseLiteral(key: keyof StepFields, part: Sourced): unknown {
  if ((key === "tags" || key === "ownTags") && isTemplated(part.value)) {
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

function splitTags(written: string[] | undefined): string[] | undefined {
  return written?.flatMap((tags) => tags.split(",").map((tag) => tag.trim()));
}

function compileDerived(written: Sourced | undefined, problems: Problems): Step["derive"] {
  const entries = written?.entries().map(([key, it]) => [key, compileValue(it, problems)] as const);
  return entries && new Map(entries);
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
