// Turns what an author wrote into functions. Only here does a manifest's text become a template.
import { RESERVED_NAMES } from "../../apis/kinds/step.ts";
import { Problem, type Location } from "../../apis/problem.ts";
import type { Schema } from "../../apis/schema/fields.ts";
import type { Form } from "../../apis/schema/form.ts";
import { inspect } from "../../apis/schema/inspect.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap, Verbatim, type Value, type ValueMap } from "../../apis/values/value.ts";
import { OMIT, type Context, type Data, type Omit, type Template } from "../template/contract.ts";
import { compileTemplate, hasTemplateSyntax } from "../template/index.ts";
import { notingFiles, perhapsUnused } from "./named-files.ts";
import type { Problems } from "./problems.ts";

export type Evaluator = (context: Context) => Value | Omit;

export interface Variable {
  evaluate(context: Context): Data;
  at: Location | undefined;
  /** What an author wrote for it, if it is worked out from that. */
  written?: Value;
}

export type Variables = ReadonlyMap<string, Variable>;

export function isTemplated(value: Value): boolean {
  if (typeof value === "string") return hasTemplateSyntax(value);
  if (Array.isArray(value)) return value.some(isTemplated);
  return isMap(value) && [...value.values()].some(isTemplated);
}

/** Whether it may print just one `{{ expression }}`, which can yield any type, or `omit`. */
export function mayBeLoneExpression(value: Value): boolean {
  return typeof value === "string" && /^\{[{%#]/.test(value) && /[}%#]\}$/.test(value.trimEnd());
}

/** Returns undefined for text that has faults. */
export function compileText(
  text: string,
  at: Location | undefined,
  problems: Problems,
): Template | undefined {
  const compile = (): Template => compileTemplate(text, { at, isFile: false });
  return problems.attempt(at, () => notingFiles(problems, compile));
}

/** `schema` is what the value is for. Where that takes text, a rendering stays text. */
export function compileValue(
  written: Sourced,
  problems: Problems,
  schema?: Schema<unknown>,
): Evaluator {
  const { value, at } = written;
  if (!isTemplated(value)) {
    const constant = unmarked(value);
    return () => constant;
  }
  if (typeof value === "string") {
    const template = compileText(value, at, problems);
    const options = { wantsText: takesText(schema) };
    return (context) => (template ? template.evaluate(context, options) : null);
  }
  if (Array.isArray(value)) {
    const items = written.items().map((item) => compileValue(item, problems, schemaOfPart(schema)));
    return (context) => items.map((item) => item(context)).filter((item) => item !== OMIT);
  }

  const entries = written.entries().map(([key, part]) => ({
    key,
    evaluate: compileValue(part, problems, schemaOfPart(schema, key)),
  }));
  return (context) => {
    const map: ValueMap = new Map();
    for (const { key, evaluate } of entries) {
      const part = evaluate(context);
      if (part !== OMIT) map.set(key, part);
    }
    return map;
  };
}

const forms = new WeakMap<Schema<unknown>, Form>();

function formOf(schema: Schema<unknown>): Form {
  const form = forms.get(schema) ?? inspect(schema).form;
  forms.set(schema, form);
  return form;
}

function takesText(schema: Schema<unknown> | undefined): boolean {
  const type = schema && formOf(schema).type;
  return type === "text" || type === "choice";
}

function schemaOfPart(schema: Schema<unknown> | undefined, key = ""): Schema<unknown> | undefined {
  const form = schema && formOf(schema);
  if (form?.type === "fields") return Object.hasOwn(form.shape, key) ? form.shape[key] : undefined;
  return form?.type === "list" || form?.type === "map" ? form.item : undefined;
}

/** Nothing is rendered after compiling, so from here on marked text is ordinary text. */
function unmarked(value: Value): Value {
  if (value instanceof Verbatim) return value.text;
  if (Array.isArray(value)) return value.map(unmarked);
  if (!isMap(value)) return value;
  return new Map([...value].map(([key, part]) => [key, unmarked(part)]));
}

const NO_VARIABLES: Variables = new Map();

export function compileVariables(written: Sourced | undefined, problems: Problems): Variables {
  if (!written) return NO_VARIABLES;
  const variables = new Map<string, Variable>();
  for (const [name, value] of written.entries()) {
    problems.attempt(value.keyAt, () => refuseReserved(name));
    const evaluate = perhapsUnused(problems, () => compileValue(value, problems));
    variables.set(name, { evaluate, at: value.at, written: value.value });
  }
  return variables;
}

export function refuseReserved(name: string): void {
  if (!RESERVED_NAMES.includes(name)) return;
  throw new Problem({
    code: "InvalidValue",
    message: `"${name}" is a name that tend gives to templates, so no variable can have it`,
    remedy: `Choose another name, such as "my_${name}".`,
  });
}
