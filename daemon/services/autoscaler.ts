// How many instances a load calls for. It is pure: time and memory are handed in.
import type { Scale } from "../../apis/kinds/serving.ts";
import { formatDuration } from "../../apis/schema/units.ts";

/** Instances are added before they are full, since a new one takes a moment. */
const FULLEST = 0.8;
/** It shrinks only to a size at which the load would have to grow by this much to call for more. */
const SLACK = 1.25;
const MOST_GROWTH = 4;
const SHRINK = { everyMs: 5000, toAtLeast: 0.5 };
/** Turnaround is rising if it is so many times the usual, and so much longer, for so many samples. */
const RISE = { factor: 2, byMs: 20, samples: 2, leastRequests: 10, helpsBelow: 0.9 };
/** The weight of each sample in the usual turnaround. */
const LEARNING = 0.1;

export interface Policy extends Omit<Scale, "ceiling"> {
  concurrency?: number;
}

export interface Sample {
  atMs: number;
  perSecond: number;
  /** How many requests were waiting or under way, on average. */
  present: number;
  /** How many are waiting to be started now. */
  backlog: number;
  /** How many ended, and their mean turnaround. */
  ended: number;
  turnaroundMs: number;
  ready: number;
}

export interface Memory {
  size: number;
  changedAt: number;
  activeAt: number;
  /** What samples within `idle` have called for, each more than all later ones. */
  peaks: { atMs: number; size: number }[];
  usualMs?: number;
  /** For how many samples turnaround has been high. */
  slowFor: number;
  /** What it was when an instance was last added for it. */
  raisedAtMs?: number;
}

export interface Decision {
  memory: Memory;
  /** Given if the size has changed. */
  reason?: string;
}

interface Need {
  size: number;
  reason: string;
}

/** Whoever starts afresh knows nothing of the past, and so assumes that the size was needed. */
export function startingAt(size: number, atMs: number): Memory {
  return { size, changedAt: atMs, activeAt: atMs, peaks: [{ atMs, size }], slowFor: 0 };
}

export function decide(before: Memory, sample: Sample, policy: Policy): Decision {
  const { atMs } = sample;
  const { min, max, idle } = policy;
  const size = Math.min(Math.max(before.size, min), max);
  const isActive = sample.perSecond > 0 || sample.present > 0 || sample.backlog > 0;
  const { need: forTurnaround, ...learnt } = followTurnaround({ ...before, size }, sample);
  const need = greatest([...needsOf(sample, policy, 1), ...(forTurnaround ? [forTurnaround] : [])]);
  const kept = Math.max(need.size, greatest(needsOf(sample, policy, SLACK)).size);
  const peaks = [
    ...before.peaks.filter((it) => it.atMs > atMs - idle && it.size > kept),
    { atMs, size: kept },
  ];
  const memory = { ...before, ...learnt, size, peaks, activeAt: isActive ? atMs : before.activeAt };
  const resize = (to: number, reason: string): Decision =>
    to === size ? { memory } : { memory: { ...memory, size: to, changedAt: atMs }, reason };

  if (need.size > size) {
    return resize(Math.min(need.size, MOST_GROWTH * Math.max(size, 1), max), need.reason);
  }
  if (atMs - memory.activeAt >= idle) return resize(min, `no request for ${formatDuration(idle)}`);
  if (atMs - before.changedAt < Math.min(SHRINK.everyMs, idle)) return { memory };
  const enough = Math.max(peaks[0]?.size ?? 0, min, 1);
  const gently = Math.max(enough, Math.ceil(size * SHRINK.toAtLeast));
  const verb = enough === 1 ? "has" : "have";
  return resize(
    Math.min(gently, size),
    `${enough} ${verb} been enough for ${formatDuration(idle)}`,
  );
}

function needsOf(sample: Sample, { rate, concurrency }: Policy, margin: number): Need[] {
  const { perSecond, present, backlog } = sample;
  const demand = Math.max(present, backlog);
  const sizeFor = (load: number, each: number): number => Math.ceil((load * margin) / each);
  const waiting = backlog > 0 ? `, and ${backlog} waiting` : "";
  return [
    {
      size: sizeFor(perSecond, rate),
      reason: `${Math.ceil(perSecond)} requests a second, at ${rate} for each instance`,
    },
    {
      size: concurrency ? sizeFor(demand, concurrency * FULLEST) : Math.min(Math.ceil(demand), 1),
      reason: `${Math.ceil(present)} requests at once${waiting}`,
    },
  ];
}

/**
 * An instance is added when requests slow one another down. If that does not help, the cause is
 * elsewhere, such as in a database, and the new turnaround is taken for the usual one.
 */
function followTurnaround(
  { size, usualMs, slowFor, raisedAtMs }: Memory,
  { ended, turnaroundMs, present, ready }: Sample,
): Pick<Memory, "usualMs" | "slowFor" | "raisedAtMs"> & { need?: Need } {
  if (ended < RISE.leastRequests || ready < size) return { usualMs, slowFor: 0, raisedAtMs };
  const usual = usualMs ?? turnaroundMs;
  const isSlow = turnaroundMs > Math.max(usual * RISE.factor, usual + RISE.byMs);
  if (!isSlow || present <= ready) {
    return {
      usualMs: usual + LEARNING * (turnaroundMs - usual),
      slowFor: 0,
      raisedAtMs: undefined,
    };
  }
  if (slowFor + 1 < RISE.samples) return { usualMs, slowFor: slowFor + 1, raisedAtMs };
  if (raisedAtMs !== undefined && turnaroundMs > raisedAtMs * RISE.helpsBelow) {
    return { usualMs: turnaroundMs, slowFor: 0, raisedAtMs: undefined };
  }
  const reason = `turnaround rose from ${Math.round(usual)} to ${Math.round(turnaroundMs)} ms`;
  const need = { size: Math.ceil(Math.max(size, 1) * 1.5), reason };
  return { usualMs, slowFor: 0, raisedAtMs: turnaroundMs, need };
}

function greatest(needs: Need[]): Need {
  return needs.reduce((best, need) => (need.size > best.size ? need : best));
}
