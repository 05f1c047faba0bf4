import { anyMap, anyValue, fields, listOf, oneOf } from "../schema/fields.ts";
import { defineKind } from "./kind.ts";
import { TARGET } from "./target.ts";

export const TaskBook = defineKind({
  name: "TaskBook",
  scope: "namespaced",
  summary: "Steps that bring nodes to a wanted state.",
  spec: fields({
    target: TARGET.optional().describe("Where it runs. Required in a cluster; --local ignores it."),
    mode: oneOf("continuous", "manual")
      .default("continuous")
      .describe("continuous: runs on each node whose inputs changed. manual: only when asked."),
    vars: anyMap().optional().describe("Defaults for its variables."),
    steps: listOf(anyValue()).describe("Run in order on each node."),
    handlers: listOf(anyValue()).optional().describe("Steps that run at the end, if notified."),
  }),
});

export interface Condition {
  type: "Ready";
  status: "True" | "False";
  reason: string;
  message: string;
}

export interface TaskBookStatus {
  observedGeneration: number;
  conditions: Condition[];
  /** The names that `--var` set at its last apply. */
  overridden?: string[];
  /** Of the targeted nodes, those whose last run had today's inputs and succeeded, or failed. */
  nodes: { targeted: number; converged: number; failed: number };
}
