import type { ResultRecord } from "../state/records.ts";

/** When a node claimed its part and when it reported, on the clocks of the peers that it told. */
export interface Timing {
  startedAt?: string;
  endedAt?: string;
}

export function stamp(moment: keyof Timing): Timing {
  return { [moment]: new Date().toISOString() };
}

export function timingOf({ startedAt, endedAt }: ResultRecord & Timing): Timing {
  return { startedAt, endedAt };
}
