// The JSON Schema of a step, which is put together from the step's fields and the modules.
import { CHECK_FIELDS, WATCH } from "../../apis/kinds/beacon.ts";
import { CONTROL_STEPS, GROUP_FIELDS, HANDLER_FIELDS } from "../../apis/kinds/control-steps.ts";
import { STEP_FIELDS } from "../../apis/kinds/step.ts";
import { COMPUTED_FIELDS } from "../../apis/kinds/variable.ts";
import type { StepRole } from "../../apis/schema/form.ts";
import { inspect } from "../../apis/schema/inspect.ts";
import { annotated, either, NOTHING, reference } from "../../apis/schema/json-schema.ts";
import { toJsonSchema, toObject, toProperties, toProperty } from "../../apis/schema/json-schema.ts";
import type { JsonSchema, Leeway } from "../../apis/schema/json-schema.ts";
import { asInCheck } from "../../engine/compile/beacon.ts";
import { formOf, type Module, type Presence } from "../../engine/module/module.ts";

type Properties = Record<string, JsonSchema>;

const TEMPLATE: JsonSchema = {
  type: "string",
  pattern: "\\{[{%#]|^#jinja2:",
  patternErrorMessage: 'Text is allowed here only as a template, such as "{{ name }}".',
};

const TEMPLATED: Leeway = { substitute: TEMPLATE };
/** YAML takes the programs `true` and `false` for booleans. */
const CODE: Leeway = { substitute: either(TEMPLATE, { type: "boolean" }) };

/** A lone expression may yield `omit`. */
const SURELY_GIVEN = { not: { type: ["null", "string"], pattern: "^\\{\\{" } };

/** The definitions that a schema needs if it holds steps. */
export function stepDefinitions(modules: readonly Module[]): Properties {
  const { as, register, tags, vars, once, barrier, secret } = STEP_FIELDS;
  const { ownTags, locals, derive, indexAs, loopAs, keepGoing } = STEP_FIELDS;
  const { validate } = GROUP_FIELDS;
  const fields = {
    ...toProperties(STEP_FIELDS, TEMPLATED),
    ...toProperties({ as, register, tags, vars, once, barrier, secret, ...GROUP_FIELDS }),
    ...toProperties({ ownTags, locals, derive, indexAs, loopAs, keepGoing }),
    ...toProperties({ validate }, CODE),
  };
  const doers = { ...callsOf(modules), ...controlSteps() };
  const groupRules = Object.keys(GROUP_FIELDS).map((name) =>
    rule({ anyOf: [{ not: hasAny([name]) }, hasAny(["steps"])] }, `Only a group has "${name}".`),
  );
  const isNamed = rule(hasAny(["name", "listen"]), 'Give a handler a "name".');
  const handlerFields = { ...fields, ...toProperties(HANDLER_FIELDS, TEMPLATED) };
  const roles: Record<StepRole, JsonSchema> = {
    step: stepOf(doers, fields, groupRules),
    handler: stepOf(doers, handlerFields, [...groupRules, isNamed]),
    computation: stepOf(
      callsOf(modules.filter((it) => formOf(it, () => false).type === "action")),
      toProperties(COMPUTED_FIELDS, TEMPLATED),
    ),
    check: stepOf(checksOf(modules), toProperties(CHECK_FIELDS)),
  };
  const calls = modules.map((module) => [definitionName(module), callOf(module)] as const);
  return { ...roles, ...Object.fromEntries(calls) };
}

/** A map with exactly one of `doers`, and any of `fields`. */
function stepOf(doers: Properties, fields: Properties, rules: JsonSchema[] = []): JsonSchema {
  const hasOne = { oneOf: Object.keys(doers).map((name) => ({ required: [name] })) };
  return {
    type: "object",
    properties: { ...doers, ...fields },
    additionalProperties: false,
    allOf: [rule(hasOne, "A step has exactly one module."), ...rules],
  };
}

function controlSteps(): Properties {
  return Object.fromEntries(
    Object.entries(CONTROL_STEPS).map(([name, schema]) => {
      const value = toJsonSchema(schema, name === "steps" ? {} : TEMPLATED);
      return [name, annotated(value, inspect(schema).description)];
    }),
  );
}

function checksOf(modules: readonly Module[]): Properties {
  const checks = modules.map(asInCheck).filter(({ type }) => type === "action");
  const standIns = checks.filter((it) => !modules.includes(it));
  return {
    ...callsOf(checks),
    ...Object.fromEntries(standIns.map((module) => [module.name, callOf(module)])),
    watch: toJsonSchema(WATCH),
  };
}

function definitionName({ name }: Module): string {
  return `module.${name}`;
}

function callsOf(modules: readonly Module[]): Properties {
  return Object.fromEntries(
    modules.map((module) => [module.name, reference(definitionName(module))]),
  );
}

function callOf(module: Module): JsonSchema {
  const { summary, parameters, syntax = {}, shorthand = "", needs = [] } = module;
  const leewayOf = (name: string): Leeway =>
    syntax[name] === "words" || syntax[name] === "script" ? CODE : TEMPLATED;
  const properties = Object.entries(parameters).map(
    ([name, schema]) => [name, toProperty(schema, leewayOf(name))] as const,
  );
  const rules = [...exclusionsOf(module), ...needsOf(module)];
  const map = {
    ...toObject(parameters),
    properties: Object.fromEntries(properties),
    allOf: rules.length > 0 ? rules : undefined,
  };

  const meant = parameters[shorthand];
  if (!meant) return annotated(map, summary);
  const bare = toJsonSchema(meant, leewayOf(shorthand));
  const mayBeEmpty = !map.required && needs.every(({ state }) => state !== undefined);
  return annotated(either(bare, map, ...(mayBeEmpty ? [NOTHING] : [])), summary);
}

function exclusionsOf({ exclusive = [] }: Module): JsonSchema[] {
  const pairs = exclusive.flatMap((names) =>
    names.flatMap((first, index) => names.slice(index + 1).map((next) => [first, next] as const)),
  );
  return pairs.map(([first, second]) => {
    const properties = { [first]: SURELY_GIVEN, [second]: SURELY_GIVEN };
    const both = { type: "object", required: [first, second], properties };
    return rule({ not: both }, `Give "${first}" or "${second}", not both.`);
  });
}

function needsOf(module: Module): JsonSchema[] {
  return (module.needs ?? []).map(({ anyOf, state }) => {
    const need = rule(hasAny(anyOf), `Give "${anyOf.join('" or "')}".`);
    return state === undefined ? need : { if: isInState(module, state), then: need };
  });
}

function isInState({ parameters }: Module, state: Presence): JsonSchema {
  const isDefault = parameters["state"]?.safeParse(undefined).data === state;
  return isDefault
    ? { properties: { state: { enum: [state, null] } } }
    : { properties: { state: { enum: [state] } }, required: ["state"] };
}

function hasAny(names: string[]): JsonSchema {
  return { anyOf: names.map((name) => ({ required: [name] })) };
}

/** Inside `if`, the alternatives of a rule stay out of an editor's messages and completions. */
function rule(holds: JsonSchema, errorMessage: string): JsonSchema {
  return { if: holds, else: { type: "null", errorMessage } };
}
