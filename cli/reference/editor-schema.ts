// The JSON Schemas of whole files.
import { INCLUDED_FILE } from "../../apis/kinds/control-steps.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { METADATA } from "../../apis/kinds/metadata.ts";
import { stepList } from "../../apis/kinds/step.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { API_VERSION } from "../../apis/object.ts";
import { either, inAnyCase, NOTHING, reference } from "../../apis/schema/json-schema.ts";
import { toJsonSchema, type JsonSchema } from "../../apis/schema/json-schema.ts";
import type { Module } from "../../engine/module/module.ts";
import { stepDefinitions } from "./step-schema.ts";

const DRAFT = "http://json-schema.org/draft-07/schema#";

/** For a document that holds an object of one of these kinds, or a list of them. */
export function manifestSchema(kinds: readonly Kind[], modules: readonly Module[]): JsonSchema {
  const objects = { type: "array", items: reference("object") };
  const isListing = { required: ["items"], not: { required: ["metadata"] } };
  const specs = kinds.map((kind) => [`kind.${kind.name}`, specOf(kind)] as const);
  return withoutUnusedDefinitions({
    $schema: DRAFT,
    description: "A manifest for tend.",
    type: ["object", "array", "null"],
    items: objects.items,
    if: { type: "object" },
    then: { if: isListing, then: { properties: { items: objects } }, else: reference("object") },
    definitions: {
      object: objectOf(kinds),
      ...Object.fromEntries(specs),
      ...stepDefinitions(modules),
    },
  });
}

/** For a file that a step includes. */
export function stepsFileSchema(modules: readonly Module[]): JsonSchema {
  return withoutUnusedDefinitions({
    $schema: DRAFT,
    description: "Steps for a TaskBook of tend to include.",
    ...either(toJsonSchema(stepList()), toJsonSchema(INCLUDED_FILE)),
    definitions: stepDefinitions(modules),
  });
}

function objectOf(kinds: readonly Kind[]): JsonSchema {
  const metadata = toJsonSchema(METADATA);
  const described = (field: string, value: JsonSchema): JsonSchema => ({
    description: metadata.properties?.[field]?.description,
    ...either(value, NOTHING),
  });
  // The exact names are there for completion.
  const names = kinds.map(({ name, summary }) => ({ enum: [name], description: summary }));
  const typeFields = {
    apiVersion: described("apiVersion", { enum: [API_VERSION] }),
    kind: described("kind", either(...names, spellingOf(kinds))),
  };
  return {
    type: "object",
    properties: {
      ...typeFields,
      metadata: {
        description: "The object's name, namespace and labels.",
        ...metadata,
        properties: { ...metadata.properties, ...typeFields },
      },
      spec: {
        description: "What is wanted. Its fields depend on the kind.",
        type: ["object", "null"],
      },
      status: { description: "Set by the cluster, and ignored in a manifest." },
      files: {
        description: "The digests of a TaskBook's files, as `tend get` prints them.",
        type: ["object", "null"],
      },
    },
    required: ["metadata"],
    additionalProperties: false,
    allOf: [
      ...Object.keys(typeFields).map((field) => ({
        if: has(field, { type: "string" }),
        else: { required: [field], properties: { [field]: { type: "string" } } },
      })),
      ...kinds.map((kind) => ({ if: has("kind", spellingOf([kind])), then: rulesOf(kind) })),
    ],
  };
}

/** `apiVersion` and `kind` stand at the top or inside metadata. */
function has(field: string, value: JsonSchema): JsonSchema {
  const here = { required: [field], properties: { [field]: value } };
  const inside = { required: ["metadata"], properties: { metadata: { type: "object", ...here } } };
  return { anyOf: [here, inside] };
}

function spellingOf(kinds: readonly Kind[]): JsonSchema {
  const names = kinds.map(({ name }) => name);
  return {
    type: "string",
    pattern: `^(?:${names.map(inAnyCase).join("|")})[Ss]?$`,
    patternErrorMessage: `Expected one of: ${names.join(", ")}.`,
  };
}

function rulesOf(kind: Kind): JsonSchema {
  const never = (errorMessage: string): JsonSchema => ({ ...NOTHING, errorMessage });
  const namespace = never(`A ${kind.name} belongs to no namespace.`);
  return {
    required: needsSpec(kind) ? ["spec"] : undefined,
    properties: {
      spec: reference(`kind.${kind.name}`),
      ...(kind.scope === "global" && { metadata: { properties: { namespace } } }),
      ...(kind !== TaskBook && { files: never(`A ${kind.name} has no files.`) }),
    },
  };
}

function needsSpec(kind: Kind): boolean {
  return !kind.spec.safeParse(new Map()).success;
}

function specOf(kind: Kind): JsonSchema {
  const spec = toJsonSchema(kind.spec);
  return { description: kind.summary, ...(needsSpec(kind) ? spec : either(spec, NOTHING)) };
}

function withoutUnusedDefinitions({ definitions = {}, ...root }: JsonSchema): JsonSchema {
  const used: Record<string, JsonSchema> = {};
  const visit = (schema: JsonSchema): void => {
    for (const [, name = ""] of JSON.stringify(schema).matchAll(/"#\/definitions\/([^"]+)"/g)) {
      const definition = definitions[name];
      if (!definition || Object.hasOwn(used, name)) continue;
      used[name] = definition;
      visit(definition);
    }
  };
  visit(root);
  return { ...root, definitions: used };
}
