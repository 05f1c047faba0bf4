// Turns what a Beacon sees into changes of state, which alone are news.
import { describeProblem } from "../../../apis/problem.ts";
import type { Baseline, Checked, Sighting, Watched } from "../../../engine/beacons/findings.ts";
import type { Posting } from "../../beacons/postings.ts";
import type { BeaconStanding } from "../../state/records.ts";
import type { Tidings } from "../herald.ts";

const LONGEST_REASON = 1000;

interface Trouble {
  since: string;
  reason: string;
}

/** What a Beacon knows of its node. It lasts through edits and restarts. */
export interface Memory {
  /** Whether it has ever come to a verdict. */
  hasVerdict?: boolean;
  /** The failure that it has told of, and by which Event. */
  alarm?: Trouble & { event: string };
  broken?: Trouble;
  baseline?: Baseline;
}

export interface Verdict {
  /** The same object, if nothing is to be stored. */
  memory: Memory;
  /** How many checks in a row have failed. */
  streak: number;
  news?: Tidings;
}

export function judge(posting: Posting, last: Verdict, sighting: Sighting, now: string): Verdict {
  const { memory, streak } = last;
  if (sighting.kind === "broken") {
    const reason = describeProblem(sighting.problem).slice(0, LONGEST_REASON);
    if (memory.broken?.reason === reason) return { memory, streak };
    const summary = `${posting.beacon.name} is broken: ${sighting.problem.message}`;
    return {
      memory: { ...memory, broken: { since: memory.broken?.since ?? now, reason } },
      streak,
      news: memory.broken ? undefined : newsOf(posting, "broken", summary, { reason }),
    };
  }
  const sound = memory.broken ? { ...memory, broken: undefined } : memory;
  return sighting.kind === "watched"
    ? afterWatch(posting, sound, sighting)
    : afterCheck(posting, { memory: sound, streak }, sighting, now);
}

function afterCheck(posting: Posting, last: Verdict, sighting: Checked, now: string): Verdict {
  const { beacon, event, failures, repeats } = posting;
  const { reason, result } = sighting;
  const memory = last.memory.baseline ? { ...last.memory, baseline: undefined } : last.memory;
  const isTold = memory.alarm?.event === event;
  if (reason === undefined) {
    const isSame = memory.hasVerdict && !memory.alarm;
    const data = { result, since: memory.alarm?.since };
    return {
      memory: isSame ? memory : { hasVerdict: true },
      streak: 0,
      news: isTold ? newsOf(posting, "recovered", `${beacon.name} passes again`, data) : undefined,
    };
  }

  const streak = last.streak + 1;
  const data = { reason, failures: streak, result };
  const news = newsOf(posting, "raised", `${beacon.name} fails: ${reason}`, data);
  if (isTold) return { memory, streak, news: repeats ? { ...news, isRepeat: true } : undefined };
  if (streak < failures) return { memory, streak };
  return { memory: { hasVerdict: true, alarm: { event, since: now, reason } }, streak, news };
}

function afterWatch(posting: Posting, memory: Memory, { baseline, change }: Watched): Verdict {
  return {
    memory: baseline ? { hasVerdict: true, baseline } : memory,
    streak: 0,
    news: change && newsOf(posting, "raised", change.summary, { result: change.result }),
  };
}

function newsOf({ id }: Posting, type: string, summary: string, data: Tidings["data"]): Tidings {
  return { beacon: id, type, summary, data };
}

export function standingOf(
  { hasVerdict, alarm, broken }: Memory,
  generation: number,
): BeaconStanding {
  if (broken) return { generation, state: "broken", ...broken };
  if (alarm) return { generation, state: "failing", since: alarm.since, reason: alarm.reason };
  return { generation, state: hasVerdict ? "passing" : "starting" };
}
