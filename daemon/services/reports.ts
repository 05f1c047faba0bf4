// A node's word on its room and its instances. It ends up in status, so each field is checked.
import { MOST_INSTANCES } from "../../apis/kinds/serving.ts";
import {
  fields,
  flag,
  listOf,
  mapOf,
  oneOf,
  wholeNumber,
  type Infer,
} from "../../apis/schema/fields.ts";
import { shortText, token } from "../node-reports.ts";

/** What the reason starts with when an instance has run for its `startTimeout` in vain. */
export const TOO_SLOW = "it was not ready within";

export const MOST_BROKEN_RUNTIMES = 50;

const AMOUNT = fields({ total: wholeNumber(0), free: wholeNumber(0) });

/** It is stored under the node's name. */
export const CAPACITY = fields({
  /** Absent if it can run no `command`. */
  isolation: oneOf("container", "process").optional(),
  runsImages: flag(),
  /** The Runtimes whose generic instances do not start. */
  brokenRuntimes: listOf(fields({ name: shortText(), reason: shortText() }))
    .refine(({ length }) => length <= MOST_BROKEN_RUNTIMES, "there are too many")
    .optional(),
  /** In bytes, and in Mbit/s. */
  memory: AMOUNT,
  bandwidth: AMOUNT,
});

const INSTANCE = fields({
  number: wholeNumber(0),
  phase: oneOf("preloading", "starting", "resting", "ready", "unready", "failing", "stopping"),
  isolation: oneOf("container", "process"),
  address: shortText(),
  restarts: wholeNumber(0),
  /** How many starts in a row have come to nothing. */
  failures: wholeNumber(0),
  /** Why it is not ready, or else why it last failed. */
  reason: shortText().optional(),
  /** Whether it has ever been. */
  wasReady: flag().optional(),
});

export const HOSTING = mapOf(INSTANCE, token()).refine(
  ({ size }) => size <= 2 * MOST_INSTANCES,
  "there are too many",
);

export type Capacity = Infer<typeof CAPACITY>;
export type InstanceReport = Infer<typeof INSTANCE>;

/** One that rests is woken by the first request. */
export function takesRequests(report: InstanceReport | undefined): boolean {
  return report?.phase === "ready" || report?.phase === "resting";
}

export interface OutputQuery {
  service: string;
  cursors: Record<string, string>;
  mostBytes: number;
}

export interface InstanceOutput {
  instance: string;
  number: number;
  version: string;
  text: string;
  cursor: string;
}
