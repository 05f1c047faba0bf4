// What a run says about itself. `-o json` prints these shapes, so fields are only ever added.
import type { ProblemData } from "./problem.ts";

/** `unknown`: a plan cannot tell what the step would do, or a run was cut off in the middle of it. */
export type StepStatus = "changed" | "unchanged" | "skipped" | "failed" | "unknown";

export type StepCounts = Record<StepStatus, number>;

export interface StepReport {
  /** The step's `name`, else its module and subject, such as `file /etc/motd`. */
  name: string;
  status: StepStatus;
  /** A unified diff of what changed, or would. */
  diff?: string;
  /** One line more: why it was skipped or is unknown, or the command that a plan would run. */
  note?: string;
  /** What a `log` step said. */
  log?: string;
  /** The outputs that it recorded, as JSON text. */
  outputs?: string;
  /** Why it failed. */
  problem?: ProblemData;
}

/** `untouched`: the run left it out, for the reason in its `problem`. */
export type NodeRunStatus =
  "pending" | "running" | "succeeded" | "failed" | "unreachable" | "untouched";

export interface NodeSummary extends StepCounts {
  status: NodeRunStatus;
  /** Why the node failed or was not reached. */
  problem?: ProblemData;
  /** The name of a run that was reverted, if that holds its revision off. */
  heldOff?: string;
  /** The first hundred. `tend drift` lists all. */
  orphans?: Orphan[];
  /** Set if the node knows that its log has no output, which spares asking for it. */
  isSilent?: boolean;
}

/** Something that tend changed for a step which is gone, and that is still as tend left it. */
export interface Orphan {
  step: string;
  kind: string;
  id: string;
  /** Why it cannot be pruned. */
  reason?: string;
}

export interface NodeReport extends NodeSummary {
  steps: StepReport[];
}

export type RunPhase = "pending" | "running" | "succeeded" | "failed" | "cancelled";

export interface RunReport {
  name: string;
  namespace: string;
  taskBook: string;
  status: RunPhase;
  /** Why the run could not start. */
  problem?: ProblemData;
  nodes: Record<string, NodeReport>;
}

/** Where a node has got to. */
export interface Progress extends StepCounts {
  /** The step that it is on. */
  step: string;
}

export function noSteps(): StepCounts {
  return { changed: 0, unchanged: 0, skipped: 0, failed: 0, unknown: 0 };
}

export function hasEnded(status: NodeRunStatus | RunPhase): boolean {
  return status !== "pending" && status !== "running";
}

/** Only the counts of something that has more. */
export function countsOf({ changed, unchanged, skipped, failed, unknown }: StepCounts): StepCounts {
  return { changed, unchanged, skipped, failed, unknown };
}
