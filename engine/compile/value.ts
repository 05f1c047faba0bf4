// Turns what an author wrote into functions. Only here does a manifest's text become a template.
import { RESERVED_NAMES } from "../../apis/kinds/step.ts";
import { Problem, type Location } from "../../apis/problem.ts";
import type { Sourced } from "../../apis/values/source.ts";
import { isMap, Verbatim, type Value, type ValueMap } from "../../apis/values/value.ts";
import { OMIT, type Context, type Data, type Omit } from "../template/contract.ts";
import { compileTemplate, hasTemplateSyntax } from "../template/index.ts";
import type { Problems } from "./problems.ts";

export type Evaluator = (context: Context) => Value | Omit;

export interface Variable {
  evaluate(context: Context): Data;
  at: Location | undefined;
}

export type Variables = ReadonlyMap<string, Variable>;

export function isTemplated(value: Value): boolean {
  if (typeof value === "string") return hasTemplateSyntax(value);
  if (Array.isArray(value)) return value.some(isTemplated);
  return isMap(value) && [...value.values()].some(isTemplated);
}

/** Whether it may be one `{{ expression }}`, which can yield any type, or `omit`. */
export function mayBeLoneExpression(value: Value): boolean {
  return typeof value === "string" && value.startsWith("{{") && value.trimEnd().endsWith("}}");
}

export function compileValue(written: Sourced, problems: Problems): Evaluator {
  const { value, at } = written;
  if (!isTemplated(value)) {
    const constant = unmarked(value);
    return () => constant;
  }
  if (typeof value === "string") {
    const template = problems.attempt(at, () => compileTemplate(value, { at, isFile: false }));
    return (context) => (template ? template.evaluate(context) : null);
  }
  if (Array.isArray(value)) {
    const items = written.items().map((item) => compileValue(item, problems));
    return (context) => items.map((item) => item(context)).filter((item) => item !== OMIT);
  }

  const entries = written.entries().map(([key, part]) => ({
    key,
    evaluate: compileValue(part, problems),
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

/** Nothing is rendered after compiling, so from here on marked text is ordinary text. */
function unmarked(value: Value): Value {
  if (value instanceof Verbatim) return value.text;
  if (Array.isArray(value)) return value.map(unmarked);
  if (!isMap(value)) return value;
  return new Map([...value].map(([key, part]) => [key, unmarked(part)]));
}

export function compileVariables(written: Sourced | undefined, problems: Problems): Variables {
  const variables = new Map<string, Variable>();
  for (const [name, value] of written?.entries() ?? []) {
    problems.attempt(value.keyAt, () => refuseReserved(name));
    variables.set(name, { evaluate: compileValue(value, problems), at: value.at });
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
