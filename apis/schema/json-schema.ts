// Turns schemas into JSON Schema, draft-07. It may let through what they refuse, never the reverse.
import type { Plain } from "../values/plain.ts";
import type { Schema } from "./fields.ts";
import type { Form, TextForm } from "./form.ts";
import { inspect } from "./inspect.ts";

export interface JsonSchema {
  $schema?: string;
  $ref?: string;
  description?: string;
  default?: Plain;
  type?: string | string[];
  enum?: readonly Plain[];
  pattern?: string;
  minimum?: number;
  maximum?: number;
  items?: JsonSchema;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | false;
  propertyNames?: JsonSchema;
  required?: string[];
  minProperties?: number;
  allOf?: JsonSchema[];
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  not?: JsonSchema;
  if?: JsonSchema;
  then?: JsonSchema;
  else?: JsonSchema;
  definitions?: Record<string, JsonSchema>;
  /** Editors show these two in place of their own words. Other validators pass over them. */
  errorMessage?: string;
  patternErrorMessage?: string;
}

export type Shape = Record<string, Schema<unknown>>;

export interface Leeway {
  /** What may stand in place of the value and of each of its parts, such as a template. */
  substitute?: JsonSchema;
}

export const NOTHING: JsonSchema = { type: "null" };

/** A step becomes a reference to the definition named after its role, which the caller supplies. */
export function toJsonSchema(schema: Schema<unknown>, leeway: Leeway = {}): JsonSchema {
  const { form } = inspect(schema);
  const own = ofForm(form, leeway);
  if (form.type === "fields" && !own.required && !schema.safeParse(new Map()).success) {
    own.minProperties = 1;
  }
  // A step is never substituted, and a lone item has been already.
  const isDone = form.type === "step" || (form.type === "list" && form.mayBeLone);
  return leeway.substitute && !isDone ? either(own, leeway.substitute) : own;
}

/** A field of a map, with its description and default. One that is optional may have no value. */
export function toProperty(schema: Schema<unknown>, leeway: Leeway = {}): JsonSchema {
  const { description, isRequired, default: preset } = inspect(schema);
  const value = toJsonSchema(schema, leeway);
  return annotated(isRequired ? value : either(value, NOTHING), description, preset);
}

/**
 * When an editor completes a field, it spells out the field's list or map, with every default in it.
 * A lone `anyOf` stops that, where plain text would do or the field is rarely wanted.
 */
export function annotated(value: JsonSchema, description?: string, preset?: Plain): JsonSchema {
  const hasShortForm =
    typesOf(value).includes("string") && Boolean(value.items ?? value.properties);
  const isHidden = !value.anyOf && (hasShortForm || preset !== undefined);
  return { description, default: preset, ...(isHidden ? { anyOf: [value] } : value) };
}

export function toProperties(shape: Shape, leeway: Leeway = {}): Record<string, JsonSchema> {
  const entries = Object.entries(shape);
  return Object.fromEntries(entries.map(([name, field]) => [name, toProperty(field, leeway)]));
}

export function toObject(shape: Shape, leeway: Leeway = {}): JsonSchema {
  const required = Object.entries(shape)
    .filter(([, field]) => inspect(field).isRequired)
    .map(([name]) => name);
  return {
    type: "object",
    properties: toProperties(shape, leeway),
    required: required.length > 0 ? required : undefined,
    additionalProperties: false,
  };
}

/**
 * Alternatives become one schema of several types where they can, since editors explain and complete
 * that far better than an `anyOf`. Their keywords must bind only values of their own types.
 */
export function either(...alternatives: JsonSchema[]): JsonSchema {
  const union: JsonSchema[] = [];
  for (const next of alternatives.flatMap((schema) => schema.anyOf ?? [schema])) {
    const index = union.findIndex((earlier) => canMerge(earlier, next));
    const earlier = union[index];
    if (earlier) union[index] = merge(earlier, next);
    else union.push(next);
  }
  return union.length === 1 ? { ...union[0] } : { anyOf: union };
}

function typesOf({ type = [] }: JsonSchema): string[] {
  return [type].flat();
}

function canMerge(a: JsonSchema, b: JsonSchema): boolean {
  const clashes = (type: string): boolean =>
    ["object", "array", "integer"].includes(type) && typesOf(b).includes(type);
  return a.type !== undefined && b.type !== undefined && !typesOf(a).some(clashes);
}

function merge(a: JsonSchema, b: JsonSchema): JsonSchema {
  const patterns = [a, b].filter((it) => typesOf(it).includes("string")).map((it) => it.pattern);
  const isBound = patterns.length > 0 && !patterns.includes(undefined);
  return {
    ...b,
    ...a,
    type: [...new Set([...typesOf(a), ...typesOf(b)])],
    pattern: isBound ? [...new Set(patterns)].join("|") : undefined,
    patternErrorMessage: isBound ? (a.patternErrorMessage ?? b.patternErrorMessage) : undefined,
  };
}

export function reference(definition: string): JsonSchema {
  return { $ref: `#/definitions/${definition}` };
}

/** JSON Schema's patterns have no flags. */
export function inAnyCase(word: string): string {
  return word.replace(/[a-z]/gi, (letter) => `[${letter.toUpperCase()}${letter.toLowerCase()}]`);
}

function ofForm(form: Form, leeway: Leeway): JsonSchema {
  switch (form.type) {
    case "any":
      return { type: ["string", "number", "boolean", "object", "array", "null"] };
    case "text":
      return ofText(form);
    case "choice":
      return { enum: form.choices.flatMap(spellingsOf) };
    case "flag": {
      const pattern = `^(?:${form.words.map(inAnyCase).join("|")})$`;
      return { type: ["boolean", "string"], pattern, patternErrorMessage: "Expected a boolean." };
    }
    case "wholeNumber":
      return {
        type: ["integer", "string"],
        minimum: form.min,
        maximum: form.max,
        pattern: "^-?\\d+$",
        patternErrorMessage: "Expected a whole number.",
      };
    case "list": {
      const list = { type: "array", items: toJsonSchema(form.item, leeway) };
      return form.mayBeLone ? either(list.items, list) : list;
    }
    case "map":
      return {
        type: "object",
        propertyNames: form.key && toJsonSchema(form.key),
        additionalProperties: form.item && toJsonSchema(form.item, leeway),
      };
    case "fields":
      return toObject(form.shape, leeway);
    case "textOr":
      return either({ type: ["string", "number"] }, toJsonSchema(form.map));
    case "step":
      return reference(form.role);
  }
}

function ofText({ what, pattern, also }: TextForm): JsonSchema {
  const type = ["string", ...also];
  // Without one of these flags, the pattern would refuse more than it does.
  if (!pattern || /[im]/.test(pattern.flags)) return { type };
  return { type, pattern: pattern.source, patternErrorMessage: what && `Expected ${what}.` };
}

function spellingsOf(choice: string): Plain[] {
  return /^\d+$/.test(choice) ? [choice, Number(choice)] : [choice];
}
