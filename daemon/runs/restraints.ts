import { Problem } from "../../apis/problem.ts";
import type { Restraints, Slot } from "../../apis/restraints.ts";
import { formatDuration } from "../../apis/schema/units.ts";
import { ONLY, type Cache } from "../state/cache.ts";
import { referenceOf, splitId, type PauseRecord, type SlotHold } from "../state/records.ts";
import { hasNodeEnded, jobId } from "./run-records.ts";

const DAY_MS = 86_400_000;
/** Long enough for a night's repair, short enough that a forgotten pause does not last. */
const PAUSE_MS = { byDefault: DAY_MS, atMost: 365 * DAY_MS };
const LONGEST_REASON = 1000;

export function restraintsIn(cache: Cache): Restraints {
  const pauses = cache.pauses
    .rows()
    .filter(({ value }) => Date.parse(value.until) > Date.now())
    .map(({ id, value }) => ({ ...referenceOf(id), ...value }));
  const held = Object.entries(cache.slots.get(ONLY) ?? {});
  return { pauses, slots: held.flatMap(([node, holds]) => slotsOf(cache, node, holds)) };
}

/** `holds` is by `namespace/taskBook`. */
export function slotsOf(cache: Cache, node: string, holds: Record<string, SlotHold>): Slot[] {
  return Object.entries(holds).map(([id, { run, since }]) => {
    const { namespace, name: taskBook } = splitId(id);
    const job = jobId({ namespace, name: run });
    const isStuck = cache.jobs.row(job) ? hasNodeEnded(cache, job, node) : run !== "repair";
    return { node, namespace, taskBook, run, since, isStuck };
  });
}

/** Its end is on this peer's clock, which the caller's need not agree with. */
export function newPause(by: string, reason: string, forMs = PAUSE_MS.byDefault): PauseRecord {
  if (!(forMs > 0 && forMs <= PAUSE_MS.atMost)) {
    const message = `a pause lasts for more than 0s and at most ${formatDuration(PAUSE_MS.atMost)}`;
    throw new Problem({ code: "InvalidValue", message, remedy: "Pause it again before it ends." });
  }
  if (reason.length > LONGEST_REASON) {
    const message = `a reason may have at most ${LONGEST_REASON} characters`;
    throw new Problem({ code: "LimitExceeded", message, remedy: "Shorten it." });
  }
  const until = new Date(Date.now() + forMs).toISOString();
  return { reason: reason || "no reason given", by, until };
}
