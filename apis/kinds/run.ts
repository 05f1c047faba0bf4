import type { ProblemData } from "../problem.ts";
import type { RunPhase, StepCounts } from "../report.ts";
import { anyValue, fields, mapOf, oneOf, oneOrMany, text } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";
import { variableName } from "./step.ts";

export const Run = defineKind({
  name: "Run",
  scope: "namespaced",
  summary: "One run of a TaskBook. It cannot be edited.",
  example: `
    apiVersion: v1alpha
    kind: Run
    metadata: { name: web-by-hand }
    spec: { taskBook: web, nodes: [n1], vars: { port: 8081 } }
  `,
  notes: [
    "Creating one starts it. It pins the TaskBook, its files and its inputs when it starts. A " +
      "node does its runs one at a time, oldest first.",
    "`tend describe run` and `tend wait` show each node's steps.",
  ],
  status: {
    phase: "`running`, `succeeded` or `failed`.",
    taskBookGeneration: "The generation of the TaskBook that it pinned.",
    startedAt: "When it started.",
    endedAt: "When it ended.",
    nodes: "How many were `targeted`, `succeeded`, `failed` and were `unreachable`.",
    steps: "How many steps ended in each way, over all nodes, once it has ended.",
    problem: "Why it could not start.",
  } satisfies Record<keyof RunStatus, string>,
  spec: fields({
    taskBook: objectName().describe("The TaskBook to run, in the same namespace."),
    reason: oneOf("asked", "applied", "inputsChanged")
      .default("asked")
      .describe("What started it."),
    reverts: objectName()
      .optional()
      .describe("A Run of that TaskBook whose changes it takes back, instead of running steps."),
    nodes: oneOrMany(objectName()).optional().describe("Only these of the TaskBook's targets."),
    vars: mapOf(anyValue(), variableName()).optional().describe("Overrides for this run alone."),
    tags: oneOrMany(text()).optional().describe("Only the steps that have one of these tags."),
    skipTags: oneOrMany(text()).optional().describe("No step that has one of these tags."),
  }),
});

export interface RunStatus {
  phase: RunPhase;
  /** The generation of the TaskBook that it pinned. */
  taskBookGeneration?: number;
  startedAt: string;
  endedAt?: string;
  nodes: { targeted: number; succeeded: number; failed: number; unreachable: number };
  /** Summed over the nodes, once it has ended. */
  steps?: StepCounts;
  /** Why it could not start. */
  problem?: ProblemData;
}
