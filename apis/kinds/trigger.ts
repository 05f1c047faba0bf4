import { eventGlob } from "../events.ts";
import { anyValue, because, duration, fields, oneOrMany } from "../schema/fields.ts";
import { parsedText, text, wholeNumber } from "../schema/fields.ts";
import { hours } from "../time/hours.ts";
import { timeZone } from "../time/zone.ts";
import { defineKind } from "./kind.ts";
import { objectName } from "./metadata.ts";
import { condition } from "./step.ts";
import { selector, TARGET } from "./target.ts";
import type { Condition } from "./task-book.ts";
import { hasNotBoth, NOT_BOTH, WORK_FIELDS } from "./work.ts";

const YEAR_MS = 365 * 86_400_000;

export function webhookUrl(written: string): string | undefined {
  const url = URL.parse(written);
  const isSound = url && /^https?:$/.test(url.protocol) && !url.username && !url.password;
  return isSound && !written.includes("{{") ? written : undefined;
}

const WEBHOOK = fields({
  url: parsedText(
    "a webhook's URL",
    'Use http or https, with no template. One that holds a password goes in the "secret".',
    webhookUrl,
  )
    .optional()
    .describe("Where to POST."),
  secret: objectName()
    .optional()
    .describe("A Secret with any of `url`, `authorization` (the header) and `token` (to sign)."),
  body: anyValue()
    .optional()
    .describe(
      "Sent as JSON; its texts are templates. The default has `text`, `trigger` and `event`.",
    ),
}).refine(
  ({ url, secret }) => Boolean(url ?? secret),
  because("it has no URL", 'Give "url", or a "secret" that has the key url.'),
);

const BREAKER = fields({
  limit: wholeNumber(1, 100_000)
    .default(25)
    .describe("The most times that one group may fire `within` that time."),
  within: duration().prefault("5m").describe("The time over which firings are counted."),
  pause: duration()
    .refine((ms) => ms > 0 && ms <= YEAR_MS, because("it is out of range", "Use 1s to 365d."))
    .prefault("1h")
    .describe("How long the Trigger is paused when it trips."),
});

export const Trigger = defineKind({
  name: "Trigger",
  scope: "namespaced",
  hasSteps: true,
  summary: "Runs TaskBooks or steps, or calls a Function or a webhook, when Events come.",
  example: `
    apiVersion: v1alpha
    kind: Trigger
    metadata: { name: heal-web }
    spec:
      event: web/down
      count: 3
      within: 1m
      cooldown: 5m
      steps:
        - service: { name: web, action: restart }
  `,
  notes: [
    "Its Runs have the label `trigger=NAME`, and their templates see `event`.",
    "It raises `trigger/tripped` and `trigger/failed`.",
  ],
  status: {
    conditions: "`Ready`, whose reason is `Armed`, `Paused`, `Tripped` or `MissingTaskBook`.",
    fired: "How many times it has fired.",
    ignored: "How many matching Events came in a cooldown or a pause, or outside its hours.",
    lastAt: "When it last fired.",
    lastRun: "The name of its last Run.",
    problem: "Why an Event could not be judged or acted on, until it next fires.",
    observedGeneration: "The generation of the spec that this status is about.",
  } satisfies Record<keyof TriggerStatus, string>,
  spec: fields({
    event: oneOrMany(eventGlob()).describe("The types that it matches. `*` is any text."),
    selector: selector().optional().describe("Only Events whose labels match."),
    when: condition().optional().describe("Only Events for which these expressions hold."),
    by: text()
      .optional()
      .describe("An expression whose value groups Events. The default is `event.node`."),
    count: wholeNumber(1, 1000).default(1).describe("How many Events of a group make it fire."),
    within: duration().optional().describe("Older Events no longer count. The default is 1d."),
    debounce: duration()
      .optional()
      .describe("It waits until the group has been quiet this long, or ten times this at most."),
    cooldown: duration()
      .optional()
      .describe("How long a group is ignored after it fired. The default is `within`, if given."),
    hours: oneOrMany(hours()).optional().describe("When it may fire, as in `Mon-Fri 09:00-17:00`."),
    timeZone: timeZone().describe("Whose clocks `hours` is read on."),
    ...WORK_FIELDS,
    target: TARGET.optional().describe("Where it runs. The default is the Event's node."),
    webhook: WEBHOOK.optional().describe("A URL to call, instead of running anything or besides."),
    breaker: BREAKER.prefault({}).describe("Pauses it if it fires too often, as in a loop."),
  })
    .refine(
      (spec) => Boolean(spec.taskBooks ?? spec.steps ?? spec.webhook ?? spec.function),
      because("it does nothing", 'Add "taskBooks", "steps", "function" or "webhook".'),
    )
    .refine(hasNotBoth, NOT_BOTH),
});

export interface TriggerStatus {
  observedGeneration: number;
  conditions: Condition[];
  fired: number;
  ignored: number;
  lastAt?: string;
  lastRun?: string;
  problem?: string;
}
