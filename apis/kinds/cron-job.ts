import { because, duration, fields, flag, oneOf } from "../schema/fields.ts";
import { schedule } from "../time/schedule.ts";
import { timeZone } from "../time/zone.ts";
import { defineKind } from "./kind.ts";
import { TARGET } from "./target.ts";
import type { Condition } from "./task-book.ts";
import { hasNotBoth, NOT_BOTH, WORK_FIELDS } from "./work.ts";

export const CronJob = defineKind({
  name: "CronJob",
  scope: "namespaced",
  hasSteps: true,
  summary: "Runs TaskBooks or steps, or calls a Function, on a schedule, once for each due time.",
  example: `
    apiVersion: v1alpha
    kind: CronJob
    metadata: { name: backup }
    spec:
      schedule: "30 2 * * *"
      timeZone: Europe/Berlin
      window: 4h
      target: { groups: [db] }
      steps:
        - command: /usr/local/bin/backup --full
  `,
  notes: [
    "`tend run cronjob/NAME` runs it now, and `tend pause cronjob NAME` suspends it for a while.",
    "Its Runs have the label `cronjob=NAME`. It raises `cronjob/skipped` and `cronjob/missed`, " +
      "and `cronjob/failed` if its Function does.",
  ],
  status: {
    conditions:
      "`Ready`, whose reason is `Scheduled`, `Running`, `Suspended`, `Paused` or `MissingTaskBook`.",
    nextAt: "When it is due next.",
    lastAt: "The due time of its last Run.",
    lastRun: "The name of its last Run.",
    lastResult: "How the last of its Runs to end did so.",
    queued: "Due times that wait for an earlier Run to end.",
    skipped: "How many due times `overlap` has passed over.",
    reckonedBy: "The schedule and time zone that `nextAt` is of.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof CronJobStatus, string>,
  spec: fields({
    schedule: schedule().describe("As in crontab. Six fields put seconds first."),
    timeZone: timeZone().describe("Whose clocks the schedule is read on."),
    ...WORK_FIELDS,
    target: TARGET.optional().describe(
      "Where its `steps` run. With `taskBooks`, only these of their targets.",
    ),
    overlap: oneOf("skip", "queue", "replace", "allow")
      .default("skip")
      .describe("What happens if it falls due while its last Run is still going."),
    exclusive: flag()
      .default(false)
      .describe("Nothing else runs on a node meanwhile, not even during a long command."),
    window: duration().optional().describe("No node starts later than this after the due time."),
    catchUp: duration()
      .prefault("1h")
      .describe("After downtime, the latest due time is run if it is no older than this."),
    jitter: duration().optional().describe("Each start is put off by up to this long."),
    suspend: flag().default(false).describe("Nothing falls due while this is set."),
  })
    .refine(
      (spec) => Boolean(spec.taskBooks ?? spec.steps ?? spec.function),
      because("it has nothing to run", 'Add "taskBooks", "function", or "target" and "steps".'),
    )
    .refine(hasNotBoth, NOT_BOTH)
    .refine(
      (spec) => spec.function === undefined || (spec.taskBooks ?? spec.steps) === undefined,
      because("it has both a Function and something to run", "Make two CronJobs.", ["function"]),
    )
    .refine(
      ({ steps, target }) => !steps || target !== undefined,
      because("its steps have no target", 'Add one, such as "target: {all: true}".'),
    )
    .refine(
      ({ jitter = 0, window = Infinity }) => window >= jitter + 1000,
      because("it must be a second longer than the jitter, if any", "Lengthen it.", ["window"]),
    ),
});

export interface CronJobStatus {
  observedGeneration: number;
  conditions: Condition[];
  nextAt?: string;
  lastAt?: string;
  lastRun?: string;
  lastResult?: string;
  queued?: string[];
  skipped?: number;
  reckonedBy: string;
}
