import { anyMap, fields, oneOf, oneOrMany, type Fields } from "../schema/fields.ts";
import type { ValueMap } from "../values/value.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";
import { ROLLOUT, type Rollout } from "./rollout.ts";
import { stepList } from "./step.ts";
import { TARGET } from "./target.ts";

const POLICIES = {
  mode: oneOf("continuous", "manual")
    .default("continuous")
    .describe("Whether it runs on each node whose inputs changed, or only when asked."),
  drift: oneOf("repair", "report", "ignore")
    .default("repair")
    .describe("What a node does when something that it manages has been changed."),
  prune: oneOf("none", "steps", "all")
    .default("none")
    .describe(
      "`none` lists what dropped steps left behind, and `steps` undoes it. `all` also undoes " +
        "everything when a node leaves the target or the TaskBook is deleted.",
    ),
};

export type Policies = Fields<typeof POLICIES>;

/** From a spec that has been validated, without the cost of reading its steps. */
export function policiesOf(spec: ValueMap): Policies {
  const given = (key: string): unknown => spec.get(key) ?? undefined;
  return {
    mode: POLICIES.mode.parse(given("mode")),
    drift: POLICIES.drift.parse(given("drift")),
    prune: POLICIES.prune.parse(given("prune")),
  };
}

const DEPENDS_ON = oneOrMany(objectName())
  .optional()
  .describe("TaskBooks of its namespace that must have succeeded on a node before it runs there.");

export function dependenciesOf(spec: ValueMap): string[] {
  return DEPENDS_ON.safeParse(spec.get("dependsOn") ?? undefined).data ?? [];
}

const AFTER = oneOrMany(objectName())
  .optional()
  .describe(
    "TaskBooks of its namespace whose runs must have ended on all their nodes before it starts. " +
      "A node on which one has failed is left out.",
  );

export function forerunnersOf(spec: ValueMap): string[] {
  return AFTER.safeParse(spec.get("after") ?? undefined).data ?? [];
}

/** Those that `dependsOn` and `after` name. */
export function precedentsOf(spec: ValueMap): string[] {
  return [...dependenciesOf(spec), ...forerunnersOf(spec)];
}

export function rolloutOf(spec: ValueMap): Rollout | undefined {
  return ROLLOUT.optional().parse(spec.get("rollout") ?? undefined);
}

export const TaskBook = defineKind({
  name: "TaskBook",
  scope: "namespaced",
  hasSteps: true,
  summary: "Steps that bring nodes to a wanted state.",
  example: `
    apiVersion: v1alpha
    kind: TaskBook
    metadata: { name: web }
    spec:
      target: { groups: [web] }
      vars: { port: 8080 }
      steps:
        - directory: { path: /etc/web }
        - file: { path: /etc/web/web.conf, content: "port = {{ port }}" }
          notify: restart web
      handlers:
        - name: restart web
          command: systemctl restart web
  `,
  notes: [
    "A continuous TaskBook runs at each `apply` of it, on a node that newly matches, and on " +
      "each node where its inputs changed. Its inputs are itself, and the files, variables, " +
      "labels and groups that its last run there read. Facts never start a run, and neither " +
      "does a failure.",
    "A manual TaskBook runs only by `tend run`.",
  ],
  status: {
    conditions:
      "`Ready`, whose reason is `Converged`, `Running`, `Waiting`, `Failed`, `Partial`, " +
      "`HeldOff`, `Halted`, `Paused`, `Manual` or `NoNodes`.",
    nodes: "How many are `targeted`, `converged` and `failed`.",
    orphans: "How many things its dropped steps have left behind, over all nodes.",
    overridden: "The variables that `--var` set at its last apply.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof TaskBookStatus, string>,
  spec: fields({
    target: TARGET.optional().describe(
      "Where it runs. Required in a cluster; `--local` ignores it.",
    ),
    ...POLICIES,
    dependsOn: DEPENDS_ON,
    after: AFTER,
    rollout: ROLLOUT.optional().describe("How a run goes over the nodes. The default is at once."),
    vars: anyMap().optional().describe("Defaults for its variables."),
    locals: anyMap().optional().describe("Variables that beat Variables, and lose to `--var`."),
    steps: stepList().describe("Run in order on each node."),
    handlers: stepList("handler").optional().describe("Steps that run at the end, if notified."),
  }),
});

export interface Condition {
  type: "Ready";
  status: "True" | "False" | "Unknown";
  reason: string;
  message: string;
}

export interface TaskBookStatus {
  observedGeneration: number;
  conditions: Condition[];
  orphans?: number;
  /** The names that `--var` set at its last apply. */
  overridden?: string[];
  /** Of the targeted nodes, those whose last run had today's inputs and succeeded, or failed. */
  nodes: { targeted: number; converged: number; failed: number };
}
