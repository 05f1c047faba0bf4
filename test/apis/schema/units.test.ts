import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration, parseDuration } from "../../../apis/schema/units.ts";
import { SEEDED } from "../arbitraries.ts";

test.each([
  ["500ms", 500],
  ["1h30m", 5_400_000],
  ["1.5s", 1500],
  ["7d", 604_800_000],
  ["0s", 0],
])("reads %s", (text, milliseconds) => {
  expect(parseDuration(text)).toBe(milliseconds);
});

test.each(["", "30", "s", "-1s", "1 s", "1M", "1h30", "1s\n", "999999999999d"])(
  "refuses %j",
  (text) => {
    expect(parseDuration(text)).toBeUndefined();
  },
);

test("a printed duration reads back exactly", () => {
  const roundTrips = fc.property(fc.maxSafeNat(), (milliseconds) => {
    expect(parseDuration(formatDuration(milliseconds))).toBe(milliseconds);
  });
  fc.assert(roundTrips, SEEDED);
});
