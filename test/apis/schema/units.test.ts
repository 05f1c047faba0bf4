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

test("a duration is the sum of its parts, in any order", () => {
  const unit = fc.constantFrom(["ms", 1], ["s", 1000], ["m", 60_000], ["h", 36e5], ["d", 864e5]);
  const parts = fc.array(fc.tuple(fc.nat(9999), unit), { minLength: 1, maxLength: 6 });
  const addsUp = fc.property(parts, (given) => {
    const text = given.map(([amount, [name]]) => `${amount}${name}`).join("");
    const sum = given.reduce((total, [amount, [, size]]) => total + amount * Number(size), 0);
    expect(parseDuration(text)).toBe(sum);
  });
  fc.assert(addsUp, SEEDED);
});

test("any text is whole milliseconds, or no duration", () => {
  const text = fc.string({ unit: fc.constantFrom(..."0019..-e dhmss") });
  const isWithstood = fc.property(text, (given) => {
    const milliseconds = parseDuration(given) ?? 0;
    expect(Number.isSafeInteger(milliseconds) && milliseconds >= 0).toBe(true);
  });
  fc.assert(isWithstood, { ...SEEDED, numRuns: 1000 });
  expect(parseDuration(`${"1s".repeat(8_000_000)}x`)).toBeUndefined();
});
