import { anyValue, fields, flag, interval, mapOf, oneOrMany } from "../schema/fields.ts";
import { parsedText, text, wholeNumber } from "../schema/fields.ts";
import { parseDuration } from "../schema/units.ts";
import { isInstant } from "../time/instant.ts";
import { defineKind } from "./kind.ts";
import { statusEndpoints, type EndpointStatus, type Health } from "./status-endpoint.ts";
import { stepList, variableName } from "./step.ts";
import { TARGET } from "./target.ts";
import type { Condition } from "./task-book.ts";

const CENTURY_MS = 36_500 * 86_400_000;

/** What an Environment and a Resource both say of themselves. */
export const DESCRIPTIVE_FIELDS = {
  description: text().default("").describe("What it is, for people and for `tend search`."),
  tags: oneOrMany(text()).default([]).describe("Words to find it by."),
  statusEndpoints: statusEndpoints(),
};

const expiry = parsedText(
  "a duration or a time",
  "Write it like 7d or 2030-01-31T02:30:00Z.",
  (written): { afterMs: number } | { at: number } | undefined => {
    if (isInstant(written)) return { at: Date.parse(written) };
    const afterMs = parseDuration(written);
    return afterMs && afterMs <= CENTURY_MS ? { afterMs } : undefined;
  },
);

const DISCOVER = fields({
  target: TARGET.describe("Where its steps run."),
  steps: stepList().describe("They end with `output: {found: [...]}`, a list of what exists."),
  every: interval(1000).prefault("5m").describe("How often, besides after each `up` and `down`."),
});

export const Environment = defineKind({
  name: "Environment",
  scope: "namespaced",
  hasSteps: true,
  stepsIn: "discover",
  summary: "Resources that are brought up and down together, and a true record of them.",
  example: `
    apiVersion: v1alpha
    kind: Environment
    metadata: { name: staging }
    spec:
      description: Shop staging
      tags: [shop]
      vars: { size: small }
      entrypoints: ["https://{{ environment.name }}.example.com"]
      expires: 7d
  `,
  notes: [
    "[Environments](../../environments.md) explains it. Applying one provisions nothing: " +
      "`tend env up` does.",
    "It raises `environment/started`, `environment/up`, `environment/down`, " +
      "`environment/changed` after `--only`, `environment/failed`, `environment/healthy` and `environment/unhealthy`.",
  ],
  status: {
    conditions: "`Ready`, once it is accepted. Its reason is the phase.",
    phase: "`down`, `provisioning`, `up`, `destroying` or `failed`.",
    health: "`healthy`, `unhealthy` or `unknown`, from its own endpoints and its Resources.",
    reason: "Why it is unhealthy.",
    resources:
      "How many there are in `all`, and how many are `up`, `failed`, `healthy`, `unhealthy`, " +
      "`missing` and `unexpected`.",
    unexpected: "What `discover` found that no Resource stands for: `name` and `description`.",
    entrypoints: "Those that can be rendered so far.",
    warnings: "Why an entry point cannot be, although it is up.",
    endpoints: "Its own status endpoints, each with its `health`, and the `reason` if that is bad.",
    expiresAt: "When it will be brought down.",
    hindrance: "What keeps it from being brought down, although it has expired.",
    discovery: "The last `run` of `discover` to end, `at` what time, and its `problem`, if any.",
    operations: "The latest few `up`s and `down`s, newest first, with `phase` and `message`.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof EnvironmentStatus, string>,
  spec: fields({
    ...DESCRIPTIVE_FIELDS,
    entrypoints: oneOrMany(text())
      .default([])
      .describe("Where people reach it. They are templates."),
    vars: mapOf(anyValue(), variableName())
      .optional()
      .describe("Variables for all of its Runs and templates, as strong as `--var`."),
    expires: expiry
      .optional()
      .describe(
        "When it is brought down: at a time, or this long after its last `up` or this edit.",
      ),
    protected: flag().default(false).describe("It cannot be brought down while this is set."),
    parallel: wholeNumber(1, 1000).default(20).describe("The most Runs that it has at once."),
    discover: DISCOVER.optional().describe("Steps that list what really exists."),
  }),
});
export type Direction = "up" | "down";
/** Of an Environment or a Resource. */
export type Phase = "down" | "provisioning" | "up" | "destroying" | "failed";

export interface OperationStatus {
  id: string;
  direction: Direction;
  /** The user who asked for it. Absent for an expiry. */
  by?: string;
  startedAt: string;
  endedAt?: string;
  phase: "running" | "succeeded" | "failed";
  /** What it is doing, or how it ended. */
  message: string;
  /** How many Resources are as it wants them, of those that it concerns. */
  done: number;
  total: number;
}

export interface Stranger {
  name: string;
  description?: string;
}

export interface EnvironmentStatus {
  observedGeneration: number;
  conditions: Condition[];
  phase: Phase;
  health: Health;
  reason?: string;
  resources: Record<"all" | "up" | "failed" | Exclude<Health, "unknown">, number>;
  unexpected?: Stranger[];
  entrypoints: string[];
  warnings?: string[];
  endpoints?: EndpointStatus[];
  expiresAt?: string;
  hindrance?: string;
  discovery?: { run: string; at: string; problem?: string };
  operations: OperationStatus[];
}
