import fc from "fast-check";
import { expect, test } from "vitest";
import {
  decide,
  startingAt,
  type Policy,
  type Sample,
} from "../../../daemon/services/autoscaler.ts";

const POLICY: Policy = { min: 0, max: 20, rate: 100, idle: 30_000, concurrency: 10 };

type Second = Partial<Sample> | ((size: number) => Partial<Sample>);

const lasting = (seconds: number, second: Second): Second[] => Array(seconds).fill(second);

/** The size after each second of a trace, and the reasons for the changes. */
function play(trace: Second[], more: Partial<Policy> = {}) {
  const policy = { ...POLICY, ...more };
  let memory = startingAt(policy.min, 0);
  const reasons: string[] = [];
  const sizes = trace.map((second, index) => {
    const given = typeof second === "function" ? second(memory.size) : second;
    const quiet = { perSecond: 0, present: 0, backlog: 0, turnaroundMs: 5, ready: memory.size };
    const sample = { ...quiet, ended: given.perSecond ?? 0, atMs: 1000 * (index + 1), ...given };
    const decision = decide(memory, sample, policy);
    if (decision.reason) reasons.push(decision.reason);
    return (memory = decision.memory).size;
  });
  return { sizes, reasons, steps: sizes.filter((size, index) => size !== sizes[index - 1]) };
}

test("a burst is met within two seconds, let go in steps, and reaped when it is over", () => {
  const trace = [...lasting(10, { perSecond: 1550 }), ...lasting(60, { perSecond: 50 })];
  const { sizes, steps, reasons } = play([...trace, ...lasting(31, {})]);
  expect(steps).toEqual([4, 16, 8, 4, 2, 1, 0]);
  expect([sizes[1], sizes[38], sizes[98], sizes[99]]).toEqual([16, 16, 1, 0]);
  expect(reasons[0]).toBe("1550 requests a second, at 100 for each instance");
  expect(reasons.at(-1)).toBe("no request for 30s");
});

test("a backlog counts though no request has ended", () => {
  const { steps, reasons } = play(lasting(3, { present: 10, backlog: 70 }));
  expect(steps).toEqual([4, 9]);
  expect(reasons[0]).toContain("70 waiting");
});

test("a request that takes long keeps its instance", () => {
  expect(play(lasting(100, { present: 1 })).steps).toEqual([1]);
});

test("a load that swings about a threshold does not make it flap", () => {
  const trace = Array.from({ length: 600 }, (_, at) => ({
    perSecond: 300 + 40 * Math.sin(at / 20),
  }));
  expect(play(trace).steps).toEqual([3, 4]);
});

test("rising turnaround adds instances for as long as that helps", () => {
  const calm = lasting(10, { perSecond: 50, present: 1 });
  const slow = (turnaroundMs: number) => ({ perSecond: 50, present: 7, turnaroundMs });
  const crowded = play([...calm, ...lasting(20, (size) => slow(size < 3 ? 200 / size : 10))]);
  expect(crowded.steps).toEqual([1, 2, 3]);
  expect(crowded.reasons[1]).toBe("turnaround rose from 5 to 200 ms");
  expect(play([...calm, ...lasting(25, slow(200))]).steps).toEqual([1, 2]);
});

test("on any trace it stays within its scale, and shrinks only a while after it grew", () => {
  const load = fc.record({
    perSecond: fc.nat(3000),
    present: fc.nat(100),
    backlog: fc.nat(100),
    turnaroundMs: fc.nat(500),
  });
  const spell = fc.tuple(fc.integer({ min: 1, max: 40 }), fc.oneof(load, fc.constant({})));
  const property = fc.property(fc.array(spell), fc.nat(3), fc.nat(9), (spells, min, more) => {
    const max = min + more + 1;
    const { sizes } = play(
      spells.flatMap(([seconds, it]) => lasting(seconds, it)),
      { min, max },
    );
    expect(sizes.filter((size) => size < min || size > max)).toEqual([]);
    let grewAt = -Infinity;
    for (const [at, size] of sizes.entries()) {
      if (size > (sizes[at - 1] ?? min)) grewAt = at;
      if (size < (sizes[at - 1] ?? min)) expect(at - grewAt).toBeGreaterThanOrEqual(30);
    }
  });
  fc.assert(property, { seed: 10, numRuns: 200 });
});
