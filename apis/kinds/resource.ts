import { anyValue, because, fields, flag, mapOf, oneOrMany } from "../schema/fields.ts";
import { text, textOr } from "../schema/fields.ts";
import { textOf, type ValueMap } from "../values/value.ts";
import { DESCRIPTIVE_FIELDS, type Phase } from "./environment.ts";
import { defineKind, type SpecOf } from "./kind.ts";
import { objectName } from "./metadata.ts";
import type { EndpointStatus, Health } from "./status-endpoint.ts";
import { variableName } from "./step.ts";

const MOST_DEPENDENCIES = 1000;

const EXTERNAL = fields({
  external: text().describe("The name of something that tend does not provision."),
  description: text().optional().describe("What it is."),
});

const WORK = fields({
  taskBook: objectName().describe("A TaskBook of its namespace, which must state its `mode`."),
  vars: mapOf(anyValue(), variableName()).optional().describe("Variables for that Run alone."),
});

export const Resource = defineKind({
  name: "Resource",
  scope: "namespaced",
  summary: "One part of an Environment, with the TaskBooks that make and remove it.",
  example: `
    apiVersion: v1alpha
    kind: Resource
    metadata: { name: api }
    spec:
      environment: staging
      description: Order API
      dependsOn: [db, { external: payments }]
      provision: { taskBook: api-up }
      destroy: { taskBook: api-down }
      statusEndpoints: ["http://{{ resource.outputs.address }}/health"]
  `,
  notes: [
    "[Environments](../../environments.md) explains it. Its Runs have the labels " +
      "`environment=NAME` and `resource=NAME`.",
    "It raises `resource/` followed by each new phase or health, such as `resource/up` and " +
      "`resource/missing`, and `resource/cleared` when something unexpected is so no longer.",
  ],
  status: {
    phase: "`down`, `provisioning`, `up`, `destroying` or `failed`.",
    health: "`healthy`, `unhealthy`, `missing`, `unexpected` or `unknown`.",
    reason: "Why it has failed, or is not healthy.",
    since: "When its phase began.",
    run: "Its last Run.",
    outputs: "What its last provisioning gave.",
    endpoints: "Its status endpoints, each with its `health`, and the `reason` if that is bad.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof ResourceStatus, string>,
  spec: fields({
    environment: objectName().describe("The Environment that it is part of."),
    ...DESCRIPTIVE_FIELDS,
    alias: objectName()
      .optional()
      .describe("Its key in its dependants' `outputs`. The default is its name. A copy keeps it."),
    dependsOn: oneOrMany(textOr(EXTERNAL))
      .refine(
        ({ length }) => length <= MOST_DEPENDENCIES,
        because("it has too many", `Give at most ${MOST_DEPENDENCIES}.`),
      )
      .default([])
      .describe("Resources of its namespace, in any Environment, and things outside."),
    vars: mapOf(anyValue(), variableName())
      .optional()
      .describe("Variables for its Runs and templates, stronger than the Environment's."),
    provision: WORK.optional().describe("What makes it. Without this it is only a record."),
    destroy: WORK.optional().describe("What removes it."),
    knownAs: text()
      .optional()
      .describe("A template of its name in what `discover` finds. Its name and alias match too."),
    discoverable: flag()
      .default(true)
      .describe("Whether it is missing if its Environment's `discover` does not find it."),
  }),
});

export type ResourceSpec = SpecOf<typeof Resource>;

export function resourcesNeededBy({ dependsOn }: Pick<ResourceSpec, "dependsOn">): string[] {
  return [...new Set(dependsOn.filter((it) => typeof it === "string"))];
}

/** The same, from a spec that may be invalid. */
export function resourcesNamedIn(spec: ValueMap): string[] {
  return [spec.get("dependsOn")].flat().flatMap((it) => textOf(it) ?? []);
}

export interface ResourceStatus {
  observedGeneration: number;
  phase: Phase;
  health: Health;
  reason?: string;
  since?: string;
  run?: string;
  outputs?: unknown;
  endpoints?: EndpointStatus[];
}
