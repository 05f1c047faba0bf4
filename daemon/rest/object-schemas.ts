// The JSON Schemas of objects as the API gives them, from those that validate their manifests.
import { allKinds } from "../../apis/kinds/index.ts";
import type { Kind } from "../../apis/kinds/kind.ts";
import { METADATA } from "../../apis/kinds/metadata.ts";
import { API_VERSION } from "../../apis/object.ts";
import type { StepRole } from "../../apis/schema/form.ts";
import { reference, toJsonSchema, type JsonSchema } from "../../apis/schema/json-schema.ts";
import { mayBeRestrained } from "../../client/restrained.ts";

const RESTRAINTS = {
  pause: "If it is paused: the `reason`, `by` whom and `until` when. Not in a watch.",
  slots: "The disruption slots that concern it, if any are held. Not in a watch.",
};
const TEXT = { type: "string" };
const STEP = { description: 'A step. "tend schema" describes the parameters of each module.' };
const STEPS: Record<StepRole, JsonSchema> = {
  step: STEP,
  handler: STEP,
  computation: STEP,
  check: STEP,
};

export function objectSchema({ name }: Kind): JsonSchema {
  return reference(name);
}

export function listSchema({ name }: Kind): JsonSchema {
  return reference(`${name}List`);
}

export function changeSchema(kinds: readonly Kind[]): JsonSchema {
  const change = {
    type: "object",
    properties: {
      type: { enum: ["added", "modified", "deleted"] },
      object: { anyOf: kinds.map(objectSchema) },
    },
    required: ["type", "object"],
  };
  const synced = { type: "object", properties: { type: { enum: ["synced"] } }, required: ["type"] };
  return kinds.length === 1 ? change : { anyOf: [change, synced] };
}

/** All that those refer to, by name. */
export function objectDefinitions(): Record<string, JsonSchema> {
  const ofKinds = allKinds().flatMap((kind) => [
    [kind.name, definitionOf(kind)] as const,
    [`${kind.name}List`, listOf(kind)] as const,
  ]);
  return { Metadata: toJsonSchema(METADATA), ...Object.fromEntries(ofKinds), ...STEPS };
}

function definitionOf({ name, summary, spec, status = {} }: Kind): JsonSchema {
  const added = mayBeRestrained({ kind: name }) ? RESTRAINTS : {};
  const described = Object.entries({ ...status, ...added }).map(([field, description]) => [
    field,
    { description },
  ]);
  return {
    description: summary,
    type: "object",
    properties: {
      apiVersion: { enum: [API_VERSION] },
      kind: { enum: [name] },
      metadata: reference("Metadata"),
      spec: toJsonSchema(spec),
      files: {
        description: "The digest of each of its files, by path.",
        type: "object",
        additionalProperties: TEXT,
      },
      status: {
        type: "object",
        properties: Object.fromEntries(described) as JsonSchema["properties"],
      },
    },
    required: ["apiVersion", "kind", "metadata", "spec"],
  };
}

function listOf(kind: Kind): JsonSchema {
  return {
    type: "object",
    properties: {
      items: { type: "array", items: objectSchema(kind) },
      resourceVersion: { ...TEXT, description: "Watch from here to miss nothing." },
      continue: { ...TEXT, description: "Absent on the last page." },
    },
    required: ["items", "resourceVersion"],
  };
}
