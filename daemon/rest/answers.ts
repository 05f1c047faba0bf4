// The schemas of the answers that are no objects. Each is held to the type that it describes.
import { toJson, type DescMessage, type MessageShape } from "@bufbuild/protobuf";
import * as z from "zod";
import type { Drift } from "../../apis/drift.ts";
import type { RunReport, StepReport } from "../../apis/report.ts";
import type { Restraints } from "../../apis/restraints.ts";
import type { ClusterStatus } from "../../apis/rpc/status.ts";
import { PROBLEM_CODES, type ProblemData } from "../../apis/problem.ts";
import { reference, type JsonSchema } from "../../apis/schema/json-schema.ts";
import type { RequestCounts } from "../../apis/traffic.ts";
import type { Identity } from "../../client/users.ts";
import type { ProblemDocument } from "../http/failure.ts";

const text = z.string();
const someText = text.optional();
const flag = z.boolean();
const count = z.int().min(0);

const problem = z.object({
  code: z.enum(PROBLEM_CODES),
  message: text,
  remedy: text,
  at: z.object({ file: text, line: count, column: count }).optional(),
}) satisfies z.ZodType<ProblemData>;

const stepStatus = z.enum(["changed", "unchanged", "skipped", "failed", "unknown"]);

const step = z.object({
  name: text,
  status: stepStatus,
  diff: someText,
  note: someText,
  log: someText,
  problem: problem.optional(),
}) satisfies z.ZodType<StepReport>;

const nodeReport = z.object({
  status: z.enum(["pending", "running", "succeeded", "failed", "unreachable", "untouched"]),
  changed: count,
  unchanged: count,
  skipped: count,
  failed: count,
  unknown: count,
  problem: problem.optional(),
  heldOff: someText,
  orphans: z.object({ step: text, kind: text, id: text, reason: someText }).array().optional(),
  isSilent: flag.optional(),
  steps: step.array().describe("Empty until the node has ended."),
  currentStep: someText.describe("While the node runs, and only in events."),
  startedAt: someText,
  endedAt: someText,
});

const logEntry = z.object({
  node: text,
  at: text,
  kind: z.enum(["step", "outcome", "stdout", "stderr", "exit", "note"]),
  step: someText,
  status: stepStatus.optional(),
  text: someText,
  rc: z.int().optional(),
});

const drift = z.object({
  node: text,
  namespace: text,
  taskBook: text,
  status: z.enum(["drifted", "contested", "conflict", "blocked", "owed", "orphan"]),
  step: text,
  kind: text,
  id: text,
  diff: someText,
  note: someText,
}) satisfies z.ZodType<Drift>;

const member = z.object({ name: text, isReachable: flag, isLeader: flag, isLearner: flag });

const status = z.object({
  answeredBy: text,
  version: text,
  leader: text.nullable(),
  store: z.object({ backend: text, hasQuorum: flag, sizeBytes: count, members: member.array() }),
  nodes: z
    .object({
      name: text,
      roles: text.array(),
      address: text,
      health: text.nullable(),
      parts: z.record(text, flag),
      version: text.nullable(),
    })
    .array(),
  bus: z
    .object({
      isConnected: flag,
      broker: someText,
      reason: someText,
      since: someText,
      openCommands: count,
      waitingNotices: count,
      droppedEvents: count,
    })
    .optional(),
  pauses: z
    .object({ kind: text, namespace: text, name: text, reason: text, by: text, until: text })
    .array(),
  slots: z
    .object({ node: text, namespace: text, taskBook: text, run: text, since: text, isStuck: flag })
    .array(),
}) satisfies z.ZodType<ClusterStatus & Restraints>;

const listed = { kind: text, namespace: text, name: text, description: text };

const ANSWERS = {
  Problem: problem.extend({
    type: text,
    title: text,
    status: count,
    detail: text,
  }) satisfies z.ZodType<ProblemDocument>,
  Health: z.object({ status: z.literal("ok") }),
  Info: z.object({
    name: text,
    version: text,
    apiVersion: text,
    kinds: z.object({ name: text, plural: text, scope: z.enum(["global", "namespaced"]) }).array(),
  }),
  Identity: z.object({
    user: text,
    via: text,
    expiresAt: text,
    grants: z
      .object({ role: text, namespace: text.describe("Empty for the whole cluster.") })
      .array(),
  }) satisfies z.ZodType<Identity>,
  Status: status,
  DriftListing: z.object({
    items: drift.array(),
    problems: z.object({ node: text, problem }).array(),
  }),
  RunReport: z.object({
    name: text,
    namespace: text,
    taskBook: text,
    status: z.enum(["pending", "running", "succeeded", "failed", "cancelled"]),
    problem: problem.optional(),
    waitingFor: someText,
    batches: z.object({ all: count, opened: count }).optional(),
    revertedBy: someText,
    next: someText,
    nodes: z.record(text, nodeReport),
  }) satisfies z.ZodType<RunReport>,
  SearchResult: z.object({
    items: z.object({ ...listed, field: text, excerpt: text }).array(),
    total: count.describe("How many there are without the limit."),
  }),
  Graph: z.object({
    root: text.describe("The id of the object that was asked about."),
    nodes: z.object({ id: text, ...listed, phase: text, health: text, environment: text }).array(),
    edges: z
      .object({ from: text, to: text, relation: text })
      .array()
      .describe("`from` needs `to`."),
    truncated: flag,
  }),
  RequestCounts: z.object({
    since: text.describe("When the first interval began."),
    intervalSeconds: count,
    versions: z.object({ version: text, requests: count.array(), errors: count.array() }).array(),
    silentNodes: text.array().describe("The ingress nodes that did not answer."),
  }) satisfies z.ZodType<RequestCounts>,
  RunLogs: z.object({ items: logEntry.array(), problems: problem.extend({ node: text }).array() }),
};

export function answer(name: keyof typeof ANSWERS): JsonSchema {
  return reference(name);
}

export function answerDefinitions(): Record<string, object> {
  const entries = Object.entries(ANSWERS);
  return Object.fromEntries(entries.map(([name, schema]) => [name, z.toJSONSchema(schema)]));
}

/** With the fields that are empty, too. */
export function inFull<Schema extends DescMessage>(
  schema: Schema,
  message: MessageShape<Schema>,
): object {
  return toJson(schema, message, { alwaysEmitImplicit: true }) as object;
}
