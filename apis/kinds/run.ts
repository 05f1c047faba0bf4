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
  spec: fields({
    taskBook: objectName(),
    reason: oneOf("asked", "applied", "inputsChanged").default("asked"),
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
