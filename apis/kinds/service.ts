import { because, fields, mapOf, wholeNumber } from "../schema/fields.ts";
import { weightsOf, type Weights } from "../traffic.ts";
import { defineKind } from "./kind.ts";
import { concurrency, hasNotPathAndRoutes, NOT_PATH_AND_ROUTES } from "./serving.ts";
import { scale, SERVING_FIELDS, type Scaling } from "./serving.ts";
import type { Condition } from "./task-book.ts";
import { version } from "./version.ts";

export const MOST_VERSIONS = 10;

const weights = mapOf(wholeNumber(0, 1_000_000), version())
  .transform((map): Weights => weightsOf(map))
  .refine(
    (it) => Object.keys(it).length > 0,
    because("no version has a weight above 0", 'Write it like {"1.0": 100}.'),
  )
  .refine(
    (it) => Object.keys(it).length <= MOST_VERSIONS,
    because("it has too many versions", `Give traffic to at most ${MOST_VERSIONS}.`),
  );

export const Service = defineKind({
  name: "Service",
  scope: "namespaced",
  summary: "Runs its Components on work nodes, and splits the requests at its path between them.",
  example: `
    apiVersion: v1alpha
    kind: Service
    metadata: { name: hello }
    spec:
      domain: shop
      path: /hello
      placement: { region: eu }
      traffic: { "1.0": 100 }
      scale: { min: 2, max: 10 }
  `,
  notes: [
    "[Services](../../services.md) explains it.",
    "It raises `deploy/started`, `deploy/succeeded`, `deploy/failed`, `instance/failed` and " +
      "`instance/lost`.",
  ],
  status: {
    conditions: "`Ready`, once its `traffic` is published and all its instances are ready.",
    traffic: "The weights that are published.",
    hindrance: "What keeps those from having all their instances, if waiting will not help.",
    addresses: "On its Network, the `roundRobin` and the `closest` one.",
    instances:
      "Each with its `number`, `version`, `node`, `zone`, `address`, `isolation` and `restarts`, " +
      "whether it is `ready`, and the `reason` if not.",
    restingOn: "Of a Function's, the nodes that start an instance at the next request.",
    scaling: "The autoscaler's last decision: the `size`, the `reason`, and `at` what time.",
    deploys: "The latest few, newest first, each with its `phase` and `message`.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof ServiceStatus, string>,
  spec: fields({
    ...SERVING_FIELDS,
    port: wholeNumber(1, 65_535)
      .default(80)
      .describe("The port at which it answers on its Network."),
    traffic: weights
      .optional()
      .describe(
        "Weights by version. Without it, the newest Component is deployed once, and from then " +
          "on only `tend deploy` moves traffic.",
      ),
    concurrency: concurrency().optional(),
    scale: scale({ min: 1, max: 1 }),
  }).refine(hasNotPathAndRoutes, NOT_PATH_AND_ROUTES),
});
export type Isolation = "container" | "process";

export interface InstanceStatus {
  number: number;
  version: string;
  node: string;
  zone?: string;
  /** On its Network, or else the `host:port` on its node's loopback. Empty until it has one. */
  address: string;
  ready: boolean;
  isolation?: Isolation;
  restarts: number;
  reason?: string;
}

export interface DeployStatus {
  id: string;
  /** The user who asked for it. Absent for a change of the spec. */
  by?: string;
  startedAt: string;
  to: Weights;
  phase: "running" | "succeeded" | "failed";
  /** What it is doing, or how it ended. */
  message: string;
}

export interface ServiceStatus {
  observedGeneration: number;
  conditions: Condition[];
  traffic: Weights;
  hindrance?: string;
  addresses?: { roundRobin: string; closest: string };
  instances: InstanceStatus[];
  restingOn?: string[];
  scaling?: Scaling;
  deploys: DeployStatus[];
}
