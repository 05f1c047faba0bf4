import type { TendObject } from "../object.ts";
import { fields, wholeNumber } from "../schema/fields.ts";
import { cores, environment, filePath, memory } from "./component.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";
import type { ServiceStatus } from "./service.ts";
import { concurrency, hasNotPathAndRoutes, NOT_PATH_AND_ROUTES } from "./serving.ts";
import { scale, SERVING_FIELDS } from "./serving.ts";

/** The Service and the Components that a Function has become have this label, with its name. */
export const OF_FUNCTION = "tend/function";

export function isOfFunction({ kind, metadata }: Pick<TendObject, "kind" | "metadata">): boolean {
  return ["Service", "Component"].includes(kind) && Object.hasOwn(metadata.labels, OF_FUNCTION);
}

export const FunctionKind = defineKind({
  name: "Function",
  scope: "namespaced",
  filesIn: "source",
  // These hold a developer's secrets, which would be stored unencrypted.
  leavesOut: /\/\.env(\.[^/]*)?$/,
  summary: "Source code that answers requests. It is built, and runs only while it is called.",
  example: `
    apiVersion: v1alpha
    kind: Function
    metadata: { name: greet }
    spec: { runtime: node, source: greet.mjs, domain: shop, path: /greet }
  `,
  notes: [
    "[Functions](../../functions.md) explains it.",
    "It becomes a Service of the same name, with a Component for each version.",
    "It raises `build/succeeded` and `build/failed`, and all that a Service does.",
  ],
  status: {
    conditions: "`Ready`, once its source has been built, and that version is deployed.",
    build: "The `hash` of its source and Runtime, and that build's `phase` and `node`.",
    version: "The version that its present spec has become.",
    traffic: "The weights that are published.",
    instances: "Those that run, as a Service's. There are none while it is idle.",
    restingOn: "The nodes that have its code, and start an instance at the next request.",
    scaling: "The autoscaler's last decision: the `size`, the `reason`, and `at` what time.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof FunctionStatus, string>,
  spec: fields({
    runtime: objectName().describe("The Runtime of its language, such as `node` or `python`."),
    source: filePath().describe("A file or a folder beside the manifest, or in `files/`."),
    ...SERVING_FIELDS,
    env: environment(),
    memory: memory().optional().describe("An instance's limit. The default is the Runtime's."),
    cpu: cores()
      .optional()
      .describe("The most cores that it may use. The default is the Runtime's."),
    concurrency: concurrency().default(20),
    scale: scale({ min: 0, max: 10 }),
    percent: wholeNumber(1, 100)
      .default(100)
      .describe("The share of traffic that a new version gets."),
  }).refine(hasNotPathAndRoutes, NOT_PATH_AND_ROUTES),
});

export interface FunctionStatus extends Omit<ServiceStatus, "addresses" | "deploys" | "hindrance"> {
  build?: { hash: string; phase: "waiting" | "running" | "succeeded" | "failed"; node?: string };
  version?: string;
}
