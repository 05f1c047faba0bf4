import { expect, test } from "vitest";
import { DEFAULT_TUNING, Pace, suspicionTimeoutMs } from "../../../daemon/gossip/timing.ts";

test.each([
  { clusterSize: 5, witnesses: 1, possibleWitnesses: 4, condemned: false, ms: 12_000 },
  { clusterSize: 5, witnesses: 2, possibleWitnesses: 4, condemned: false, ms: 6322 },
  { clusterSize: 5, witnesses: 3, possibleWitnesses: 4, condemned: false, ms: 3000 },
  { clusterSize: 3, witnesses: 2, possibleWitnesses: 2, condemned: false, ms: 3000 },
  { clusterSize: 2, witnesses: 1, possibleWitnesses: 1, condemned: false, ms: 3000 },
  { clusterSize: 5, witnesses: 1, possibleWitnesses: 4, condemned: true, ms: 1500 },
  { clusterSize: 1000, witnesses: 3, possibleWitnesses: 999, condemned: false, ms: 9000 },
])("a suspicion lasts $ms ms with $witnesses of $possibleWitnesses witnesses", (evidence) => {
  expect(suspicionTimeoutMs(DEFAULT_TUNING, evidence)).toBeCloseTo(evidence.ms, 0);
});

test("strain slows the probes, up to four times, and wears off", () => {
  const pace = new Pace();
  const steps = ["improve", "worsen", "worsen", "worsen", "worsen", "improve"] as const;
  const intervals = steps.map((step) => {
    pace[step]();
    return pace.probeMs;
  });
  expect(intervals).toEqual([500, 1000, 1500, 2000, 2000, 1500]);
});
