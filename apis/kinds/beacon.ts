import { anyMap, because, duration, fields, flag } from "../schema/fields.ts";
import { matching, wholeNumber, type Schema } from "../schema/fields.ts";
import { writtenAs } from "../schema/form.ts";
import { formatDuration } from "../schema/units.ts";
import { eventType } from "../events.ts";
import { defineKind } from "./kind.ts";
import { condition, STEP_FIELDS } from "./step.ts";
import { TARGET } from "./target.ts";
import type { Condition } from "./task-book.ts";

const SHORTEST_MS = 100;

/** Raised in place of its own Event by a Beacon that cannot make its check. */
export const BROKEN_EVENT = "beacon/broken";

export const WATCH = matching(/^[^\0]+$/, "a path", "Name a file or a folder.", { also: [] });

/** What a check may have besides its module. */
export const CHECK_FIELDS = {
  secret: flag().optional().describe("Keeps its result out of Events and the status."),
};

function period(): Schema<number> {
  const remedy = `Give it ${formatDuration(SHORTEST_MS)} or more.`;
  return duration().refine((ms) => ms >= SHORTEST_MS, because("it is too short", remedy));
}

const FIELDS = fields({
  target: TARGET.describe("The nodes that it runs on."),
  check: writtenAs({ type: "step", role: "check" }, anyMap())
    .optional()
    .describe("A query or a command with its parameters, as in a step; or `watch: PATH`."),
  watch: WATCH.optional().describe("A file or a folder whose every change is an Event."),
  when: condition()
    .optional()
    .describe("Expressions over `result`. The check fails, or a change counts, if all hold."),
  event: eventType().describe(
    "Raised when the check starts to fail. `EVENT/recovered` follows when it passes again.",
  ),
  every: period()
    .prefault("1m")
    .describe("How often it checks. A watch also looks as soon as the kernel tells of a change."),
  timeout: period().prefault("10s").describe("A check that takes longer has failed."),
  failures: wholeNumber(1, 1_000_000).default(1).describe("How many in a row it takes to count."),
  repeat: flag().default(false).describe("Raises the Event at every failing check."),
  vars: STEP_FIELDS.vars.describe("Defaults for its templates, which Variables override."),
});

export const Beacon = defineKind({
  name: "Beacon",
  scope: "namespaced",
  summary: "A check or a file watch that runs on nodes, and raises Events.",
  example: `
    apiVersion: v1alpha
    kind: Beacon
    metadata: { name: web, labels: { team: shop } }
    spec:
      target: { groups: [web] }
      every: 10s
      check: { http: { url: "http://localhost:8080/" } }
      failures: 2
      event: web/down
  `,
  notes: [
    "Give either `check` or `watch`. [Beacons](../../beacons.md) explains both.",
    "Its Events have its labels. Their `data` has `beacon`, `at` and `result`, and for a " +
      "failure `reason` and `failures`.",
    "It raises its `event`, that type with `/recovered` added, and `beacon/broken`.",
  ],
  status: {
    conditions: "`Ready`, once every node that can be reached runs it. A check may fail meanwhile.",
    nodes: "How many are `targeted`, and of those `passing`, `failing`, `broken` and `unknown`.",
    failing: "The first 50 nodes on which it fails, each with `since` and `reason`.",
    broken: "Likewise, those on which the check cannot be made.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof BeaconStatus, string>,
  spec: FIELDS.refine(
    ({ check, watch }) => check !== undefined || watch !== undefined,
    because("it has nothing to check", 'Give it "check" or "watch".'),
  )
    .refine(
      ({ check, watch }) => check === undefined || watch === undefined,
      because('it has both "check" and "watch"', "Make two Beacons of it.", ["watch"]),
    )
    .refine(
      (spec) => !isWatch(spec) || (!spec.repeat && spec.failures === 1),
      because("a watch never fails", 'Remove "repeat" and "failures": it raises every change.'),
    ),
});

export function isWatch({
  check,
  watch,
}: {
  check?: Map<string, unknown>;
  watch?: string;
}): boolean {
  return watch !== undefined || check?.has("watch") === true;
}

export interface NodeTrouble {
  node: string;
  since: string;
  reason: string;
}

export interface BeaconStatus {
  observedGeneration: number;
  conditions: Condition[];
  nodes: Record<"targeted" | "passing" | "failing" | "broken" | "unknown", number>;
  failing?: NodeTrouble[];
  broken?: NodeTrouble[];
}
