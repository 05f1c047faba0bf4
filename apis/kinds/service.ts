import { because, fields, interval, listOf, mapOf, parsedText } from "../schema/fields.ts";
import { size, wholeNumber } from "../schema/fields.ts";
import { version, weightsOf, type Weights } from "../traffic.ts";
import { defineKind, type SpecOf } from "./kind.ts";
import { objectName } from "./metadata.ts";
import type { Condition } from "./task-book.ts";

/** They are one record in the store, and during a deploy there are twice as many. */
export const MOST_INSTANCES = 500;
export const MOST_VERSIONS = 10;
const MOST_USES = 200;

const urlPath = parsedText(
  "a path",
  'Write it like "/hello", with no query, no "%" and no "..".',
  (path) => {
    const isPlain = /^(?=.{1,512}$)(?:\/(?!\.\.?(?:\/|$))[\w.~!$&'()*+,=:@-]+)*\/?$/.test(path);
    return isPlain ? path.replace(/(?<=.)\/$/, "") : undefined;
  },
);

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
    deploys: "The latest few, newest first, each with its `phase` and `message`.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof ServiceStatus, string>,
  spec: fields({
    domain: objectName()
      .optional()
      .describe("The Domain at which it answers. Without one, only its Network reaches it."),
    path: urlPath
      .optional()
      .describe("It takes this path and all beneath. The default is `/NAME`."),
    network: objectName().optional().describe("The Network that its instances are on."),
    port: wholeNumber(1, 65_535).default(80).describe("The port at which it answers there."),
    uses: listOf(objectName())
      .refine(({ length }) => length <= MOST_USES, because("it is too long", "Leave it out."))
      .optional()
      .describe(
        "The Services that it calls there, as `NAME` or `NAME.NAMESPACE`. The default is all.",
      ),
    placement: fields({
      region: objectName().optional().describe("It is spread over this Region's Zones."),
      zone: objectName().optional().describe("It stays in this Zone."),
    })
      .refine(
        ({ region, zone }) => region === undefined || zone === undefined,
        because('it has both "region" and "zone"', "Keep one."),
      )
      .prefault({})
      .describe("Where it runs. The default is on any work node."),
    traffic: weights
      .optional()
      .describe(
        "Weights by version. Without it, the newest Component is deployed once, and from then " +
          "on only `tend deploy` moves traffic.",
      ),
    scale: fields({
      min: wholeNumber(0, MOST_INSTANCES).default(1).describe("Of all its versions together."),
      max: wholeNumber(1, MOST_INSTANCES)
        .default(MOST_INSTANCES)
        .describe("Likewise, but that each version with traffic has one, and a deploy more."),
    })
      .refine(({ min, max }) => min <= max, because('"min" is above "max"', "Raise max.", ["min"]))
      .prefault({})
      .describe("How many instances it has."),
    timeout: interval(10)
      .prefault("1m")
      .describe("How long an instance may take to begin an answer."),
    maxBody: size().prefault("100Mi").describe("The most that a request may hold."),
  }),
});

export type ServiceSpec = SpecOf<typeof Service>;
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
  deploys: DeployStatus[];
}
