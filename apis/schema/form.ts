// How a schema's input is written. Zod cannot say: to it, a building block is an opaque function.
// The JSON Schema and the reference pages are both made from these forms.
import type * as z from "zod";

export type Form =
  | { type: "any" }
  | TextForm
  | { type: "choice"; choices: readonly string[] }
  | { type: "flag"; words: readonly string[] }
  | { type: "wholeNumber"; min: number; max: number }
  | { type: "list"; item: z.ZodType; mayBeLone?: boolean }
  | { type: "map"; item?: z.ZodType; key?: z.ZodType }
  | { type: "fields"; shape: Record<string, z.ZodType> }
  | { type: "textOr"; map: z.ZodType }
  | { type: "step"; role: StepRole };

export interface TextForm {
  type: "text";
  /** Such as "a duration". */
  what?: string;
  /** All valid text matches it, though not all that matches need be valid. */
  pattern?: RegExp;
  /** The other scalars that may stand for the text. */
  also: ("number" | "boolean")[];
}

/** Only who knows the modules can say what a step may hold. */
export type StepRole = "step" | "handler" | "computation" | "check";

const forms = new WeakMap<z.core.$ZodType, Form>();

/** Records the form of a new building block. What is derived from the block inherits it. */
export function writtenAs<S extends z.ZodType>(form: Form, schema: S): S {
  forms.set(schema, form);
  return schema;
}

export function recordedForm(schema: z.core.$ZodType): Form | undefined {
  return forms.get(schema);
}
