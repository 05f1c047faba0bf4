import type { ProblemData } from "../problem.ts";
import type { RunPhase, StepCounts } from "../report.ts";
import { anyMap, anyValue, because, fields, mapOf } from "../schema/fields.ts";
import { oneOf, oneOrMany, parsedText, text } from "../schema/fields.ts";
import { isInstant } from "../time/instant.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";
import { stepList, variableName } from "./step.ts";
import { TARGET } from "./target.ts";

const instant = parsedText("a time", "Write it like 2030-01-31T02:30:00Z.", (written) =>
  isInstant(written) ? written : undefined,
);

export const Run = defineKind({
  name: "Run",
  scope: "namespaced",
  hasSteps: true,
  summary: "One run of a TaskBook. It cannot be edited.",
  example: `
    apiVersion: v1alpha
    kind: Run
    metadata: { name: web-by-hand }
    spec: { taskBook: web, nodes: [n1], vars: { port: 8081 } }
  `,
  notes: [
    "Creating one starts it. It pins the TaskBook, its files and its inputs when it starts. A " +
      "node does its runs one at a time, oldest first, as they open to it.",
    "`tend describe run` and `tend wait` show each node's steps.",
  ],
  status: {
    phase: "`running`, `succeeded`, `failed` or `cancelled`.",
    taskBookGeneration: "The generation of the TaskBook that it pinned.",
    repository: "The Repository that holds its steps, as `namespace/name`.",
    commit: "The commit that this was at.",
    includes: "The commit of the files that it includes from each `repository@ref`.",
    startedAt: "When it started.",
    endedAt: "When it ended.",
    nodes: "How many were `targeted`, `succeeded`, `failed`, were `unreachable` or `untouched`.",
    steps: "How many steps ended in each way, over all nodes, once it has ended.",
    batches: "How many there are in `all`, and how many have been `opened`, if it has several.",
    waitingFor: "What keeps its next nodes from starting.",
    revertedBy: "The Run that took it back, by `onFailure: revert`.",
    next: "The Run of the first of `followedBy`, once it has succeeded.",
    problem: "Why it could not start, or was halted or cancelled.",
  } satisfies Record<keyof RunStatus, string>,
  spec: fields({
    taskBook: objectName().describe(
      "The TaskBook to run, in the same namespace. With `steps`, only a label.",
    ),
    target: TARGET.optional().describe("Where its own `steps` run."),
    steps: stepList().optional().describe("Steps to run instead of a stored TaskBook."),
    reason: oneOf(
      "asked",
      "applied",
      "inputsChanged",
      "halted",
      "caughtUp",
      "scheduled",
      "triggered",
      "provisioning",
      "destroying",
      "discovering",
    )
      .default("asked")
      .describe("What started it."),
    startedBy: text()
      .optional()
      .describe("Set by the cluster: the user whose certificate started it, if one did."),
    reverts: objectName()
      .optional()
      .describe("A Run of that TaskBook whose changes it takes back, instead of running steps."),
    retries: objectName()
      .optional()
      .describe("A Run of that TaskBook which it goes on with, wherever that did not succeed."),
    nodes: oneOrMany(objectName()).optional().describe("Only these of the TaskBook's targets."),
    vars: mapOf(anyValue(), variableName()).optional().describe("Overrides for this run alone."),
    tags: oneOrMany(text()).optional().describe("Only the steps that have one of these tags."),
    skipTags: oneOrMany(text()).optional().describe("No step that has one of these tags."),
    followedBy: oneOrMany(objectName())
      .optional()
      .describe("TaskBooks to run next in the same way, each once the one before has succeeded."),
    notAfter: instant.optional().describe("No node starts later than this."),
    cronJob: objectName().optional().describe("The CronJob that it is of."),
    dueAt: instant.optional().describe("The CronJob's due time."),
    triggers: oneOrMany(objectName())
      .optional()
      .describe("The Trigger that it is of, after those whose Runs led to its Event."),
    event: anyMap().optional().describe("What its templates see as `event`."),
  })
    .refine(
      ({ target, steps }) => (target === undefined) === (steps === undefined),
      because('"target" and "steps" go together', "Give both, or neither."),
    )
    .refine(
      ({ steps, reverts, retries }) => [steps, reverts, retries].filter(Boolean).length <= 1,
      because('it has more than one of "steps", "reverts" and "retries"', "Keep one."),
    ),
});

export interface RunStatus {
  phase: RunPhase;
  /** The generation of the TaskBook that it pinned. */
  taskBookGeneration?: number;
  repository?: string;
  commit?: string;
  includes?: Readonly<Record<string, string>>;
  startedAt: string;
  endedAt?: string;
  nodes: {
    targeted: number;
    succeeded: number;
    failed: number;
    unreachable: number;
    untouched?: number;
  };
  /** Summed over the nodes, once it has ended. */
  steps?: StepCounts;
  batches?: { all: number; opened: number };
  waitingFor?: string;
  revertedBy?: string;
  next?: string;
  /** Why it could not start, or was halted or cancelled. */
  problem?: ProblemData;
}
