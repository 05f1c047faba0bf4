import * as z from "zod";
import { fromPlain, toPlain, type Plain } from "../values/plain.ts";
import { recordedForm, type Form } from "./form.ts";

/** What an author needs to know about a field. */
export interface Inspection {
  form: Form;
  description: string | undefined;
  isRequired: boolean;
  /** As it would be written. */
  default: Plain | undefined;
}

export function inspect(schema: z.ZodType): Inspection {
  const layers = layersOf(schema);
  return {
    form: layers.map(recordedForm).find(Boolean) ?? { type: "any" },
    description: layers.map((layer) => z.globalRegistry.get(layer)?.description).find(Boolean),
    isRequired: !schema.safeParse(undefined).success,
    default: writtenDefault(schema, layers),
  };
}

/** The schema and all that it was derived from, down to its building block. */
function layersOf(schema: z.core.$ZodType): z.core.$ZodType[] {
  const inner = recordedForm(schema) ? undefined : (schema._zod.parent ?? wrappedBy(schema));
  return inner ? [schema, ...layersOf(inner)] : [schema];
}

function wrappedBy(schema: z.core.$ZodType): z.core.$ZodType | undefined {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "pipe") return def.in;
  return "innerType" in def ? def.innerType : undefined;
}

/** A default that is empty, or that no author could write, only stands for "not given". */
function writtenDefault(schema: z.ZodType, layers: z.core.$ZodType[]): Plain | undefined {
  const definitions = layers.map((layer) => (layer as z.core.$ZodTypes)._zod.def);
  const definition = definitions.find((def) => def.type === "default" || def.type === "prefault");
  if (!definition) return undefined;

  const value = fromPlain(definition.defaultValue);
  const plain = toPlain(value);
  const isEmpty = ['""', "[]", "{}"].includes(JSON.stringify(plain));
  return isEmpty || !schema.safeParse(value).success ? undefined : plain;
}
