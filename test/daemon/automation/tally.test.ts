import { expect, test } from "vitest";
import { eventGlob, typeMatcher } from "../../../apis/events.ts";
import type { TallyRecord } from "../../../daemon/automation/records.ts";
import { afterFiring, expiryOf, isCooling, withEvent } from "../../../daemon/automation/tally.ts";

const breaker = { limit: 25, within: 0, pause: 1 };

/** The times at which it fires, each with how many Events it stands for. */
function firings(times: number[], given: object) {
  const terms = { count: 1, breaker, ...given };
  const fired: string[] = [];
  let tally: TallyRecord = { hits: [], generation: 1 };
  const fireBy = (time: number) => {
    if (!tally.pending || tally.pending.dueAt > time) return;
    fired.push(`${tally.pending.count}@${tally.pending.dueAt}`);
    tally = afterFiring(tally, tally.pending.dueAt, terms);
  };
  for (const time of times) {
    fireBy(time);
    if (!isCooling(tally, time)) tally = withEvent(tally, { event: "", chain: [] }, time, terms);
    fireBy(time);
  }
  fireBy(Infinity);
  return fired;
}

const every = (step: number, count: number) => Array.from({ length: count }, (_, i) => i * step);

test.each([
  ["each Event fires by default", [0, 0, 1], {}, ["1@0", "1@0", "1@1"]],
  ["too few do not", [0, 1], { count: 3, within: 60 }, []],
  ["the window slides", [0, 50, 70, 100], { count: 3, within: 60 }, ["3@100"]],
  ["a burst fires once", every(1, 30), { count: 3, within: 60 }, ["3@2"]],
  [
    "with no cooldown, every third",
    every(1, 7),
    { count: 3, within: 60, cooldown: 0 },
    ["3@2", "3@5"],
  ],
  [
    "a cooldown's Events do not count",
    [0, 1, 5, 12, 13],
    { count: 2, cooldown: 10 },
    ["2@1", "2@13"],
  ],
  ["debounce waits for quiet", [0, 4, 8, 20], { debounce: 5 }, ["3@13", "1@25"]],
  ["but not for ever", every(4, 15), { debounce: 5 }, ["13@50", "2@61"]],
])("%s", (_, times, terms, expected) => {
  expect(firings(times, terms)).toEqual(expected);
});

test("a tally is kept for as long as any part of it matters", () => {
  const terms = { count: 3, within: 60, breaker: { ...breaker, within: 300 } };
  expect(expiryOf({ generation: 1, hits: [5, 10] }, terms)).toBe(70);
  expect(expiryOf({ generation: 1, hits: [], coolsAt: 500 }, terms)).toBe(500);
  expect(expiryOf({ generation: 1, hits: [], fired: { count: 1, since: 7 } }, terms)).toBe(307);
});

test.each([
  ["web/down", "web/down/recovered", false],
  ["web/*", "web/down/recovered", true],
  ["*", "run/failed", true],
  ["a.b", "axb", false],
  ["n?", "n1", true],
])("the glob %s against %s: %s", (glob, type, matches) => {
  expect(typeMatcher([eventGlob().parse(glob)])(type)).toBe(matches);
});

test.each(["a*b*c*d*", "(a|b)", ""])("%j is no glob", (glob) => {
  expect(eventGlob().safeParse(glob).success).toBe(false);
});
