// What a user's module declares, read from its syntax so that checking never runs it.
import type { AnyNode, ObjectExpression } from "acorn";
import { Problem, type Location } from "../../../apis/problem.ts";
import { anyValue, duration, fields, flag, listOf, mapOf } from "../../../apis/schema/fields.ts";
import { oneOf, oneOrMany, text, wholeNumber, type Schema } from "../../../apis/schema/fields.ts";
import { parseWith } from "../../../apis/schema/validate.ts";
import { fromPlain, toPlain } from "../../../apis/values/plain.ts";
import { Sourced, type Positions } from "../../../apis/values/source.ts";
import type { Value } from "../../../apis/values/value.ts";
import { absolutePath, printable } from "../fields.ts";
import type { Shape } from "../module.ts";
import type { ParameterTypes } from "./api.ts";
import { locationOf, type Definer, type Outline } from "./syntax.ts";

const TYPES: Record<keyof ParameterTypes, Schema<unknown>> = {
  text: printable(),
  path: absolutePath(),
  integer: wholeNumber(Number.MIN_SAFE_INTEGER),
  boolean: flag(),
  duration: duration(),
  list: oneOrMany(printable()),
  map: mapOf(printable()).transform((map) => Object.fromEntries(map)),
  any: anyValue().transform(toPlain),
};

const PARAMETER = fields({
  type: oneOf(...(Object.keys(TYPES) as [keyof ParameterTypes])).default("text"),
  choices: listOf(text()).optional(),
  required: flag().default(false),
  default: anyValue().optional(),
  description: text().optional(),
});

const DATA = { summary: text().default(""), parameters: mapOf(PARAMETER).optional() };
const [needed, allowed] = [anyValue(), anyValue().optional()];
const FUNCTIONS: Record<Definer, Shape> = {
  defineResource: {
    id: needed,
    read: needed,
    want: needed,
    write: needed,
    part: allowed,
    watched: allowed,
    view: allowed,
  },
  defineAction: { perform: needed, describe: allowed, isDone: allowed },
  defineQuery: { ask: needed },
};

export interface Declaration {
  summary: string;
  parameters: Shape;
  /** Where each function that it has is defined. */
  functions: Map<string, Location | undefined>;
}

export function declarationOf({ file, definer, definition }: Outline): Declaration {
  const { value, positions } = mapIn(definition, file, (key) => Object.hasOwn(DATA, key));
  const written = new Sourced(value, { file, positions });
  const declared = parseWith(fields({ ...FUNCTIONS[definer], ...DATA }), written, definer);

  const parameters = [...(declared.parameters ?? [])].map(([name, parameter]) => {
    const [first, ...others] = parameter.choices ?? [];
    const schema = first === undefined ? TYPES[parameter.type] : oneOf(first, ...others);
    if (parameter.default === undefined) {
      return [name, parameter.required ? schema : schema.optional()] as const;
    }
    const preset = written.closest(["parameters", name, "default"]);
    return [name, schema.default(parseWith(schema, preset, `the default of ${name}`))] as const;
  });
  return {
    summary: declared.summary,
    parameters: Object.fromEntries(parameters),
    functions: new Map(written.entries().map(([key, { keyAt }]) => [key, keyAt])),
  };
}

interface Literal {
  value: Value;
  positions: Positions;
}

/** What is not data stands as `true`. */
function mapIn(node: ObjectExpression, file: string, isData: (key: string) => boolean): Literal {
  const value = new Map<string, Value>();
  const parts = new Map<string, Positions[]>();
  for (const property of node.properties) {
    if (property.type !== "Property" || property.computed) throw notWrittenOut(property, file);
    const { key } = property;
    const name = key.type === "Literal" ? String(key.value) : "name" in key ? key.name : "";
    const keyPositions = positionsOf(key, file);
    const part = isData(name)
      ? literalIn(property.value, file)
      : { value: true, positions: keyPositions };
    value.set(name, part.value);
    parts.set(name, [keyPositions, part.positions]);
  }
  return { value, positions: positionsOf(node, file, [...parts.values()].flat()) };
}

function literalIn(node: AnyNode, file: string): Literal {
  if (node.type === "ObjectExpression") return mapIn(node, file, () => true);
  if (node.type !== "ArrayExpression") {
    return { value: fromPlain(scalarIn(node, file)), positions: positionsOf(node, file) };
  }
  const items = node.elements.flatMap((item) => (item ? literalIn(item, file) : []));
  const inner = items.map(({ positions }) => positions);
  return { value: items.map(({ value }) => value), positions: positionsOf(node, file, inner) };
}

function scalarIn(node: AnyNode, file: string): unknown {
  if (node.type === "Literal" && !node.regex) return node.value;
  if (node.type === "TemplateLiteral" && node.expressions.length === 0) {
    return node.quasis[0]?.value.cooked;
  }
  if (node.type === "UnaryExpression" && node.operator === "-") {
    const number = scalarIn(node.argument, file);
    if (typeof number === "number") return -number;
  }
  throw notWrittenOut(node, file);
}

function positionsOf(node: AnyNode, file: string, inner: Positions[] = []): Positions {
  const { line, column } = locationOf(node, file);
  return [line, column, ...inner];
}

function notWrittenOut(node: AnyNode, file: string): Problem {
  return new Problem({
    code: "InvalidValue",
    at: locationOf(node, file),
    message: "tend reads this without running the module, so it must be written out",
    remedy: "Put the text, number, list or object itself here.",
  });
}
