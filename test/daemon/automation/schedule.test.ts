import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hours, withinHours } from "../../../apis/time/hours.ts";
import { Schedule, schedule } from "../../../apis/time/schedule.ts";
import { Timetable } from "../../../daemon/automation/timetable.ts";

const [SECOND, MINUTE, HOUR] = [1000, 60_000, 3_600_000];
const at = Date.parse;
const shown = (time?: number) => time && new Date(time).toISOString().replace(":00.000Z", "Z");

function timesOf(pattern: string, zone: string, from: string, count: number) {
  const times = [at(from)];
  const plan = new Schedule(pattern, zone);
  while (times.length <= count) times.push(plan.after(times.at(-1) ?? 0) ?? NaN);
  return times.slice(1).map(shown);
}

describe("a schedule", () => {
  test.each([
    [
      "runs just after the gap in spring",
      ["30 2 * * *", "Europe/Berlin", "2027-03-27T00:00Z"],
      ["2027-03-27T01:30Z", "2027-03-28T01:00Z", "2027-03-29T00:30Z"],
    ],
    [
      "runs at the first of two 02:30s in autumn",
      ["30 2 * * *", "Europe/Berlin", "2027-10-30T00:00Z"],
      ["2027-10-30T00:30Z", "2027-10-31T00:30Z", "2027-11-01T01:30Z"],
    ],
    [
      "does not run again for one who starts in the repeated hour",
      ["30 2 * * *", "Europe/Berlin", "2027-10-31T01:10Z"],
      ["2027-11-01T01:30Z"],
    ],
    [
      "treats a list of hours as fixed times",
      ["30 2,14 * * *", "Europe/Berlin", "2027-10-31T00:00Z"],
      ["2027-10-31T00:30Z", "2027-10-31T13:30Z"],
    ],
    [
      "keeps an interval's pace in autumn",
      ["*/30 * * * *", "Europe/Berlin", "2027-10-31T00:10Z"],
      ["2027-10-31T00:30Z", "2027-10-31T01:00Z", "2027-10-31T01:30Z", "2027-10-31T02:00Z"],
    ],
    [
      "keeps an interval's pace in spring",
      ["*/30 * * * *", "Europe/Berlin", "2027-03-28T00:10Z"],
      ["2027-03-28T00:30Z", "2027-03-28T01:00Z", "2027-03-28T01:30Z"],
    ],
    [
      "runs on a day that has no midnight",
      ["@daily", "America/Santiago", "2027-09-04T12:00Z"],
      ["2027-09-05T04:00Z", "2027-09-06T03:00Z"],
    ],
    [
      "takes either day field",
      ["0 0 13 * FRI", "UTC", "2027-01-07T00:00Z"],
      ["2027-01-08T00:00Z", "2027-01-13T00:00Z", "2027-01-15T00:00Z"],
    ],
    [
      "takes both day fields if one starts with a star",
      ["0 0 */2 * MON", "UTC", "2027-01-01T00:00Z"],
      ["2027-01-11T00:00Z", "2027-01-25T00:00Z"],
    ],
    [
      "knows a first Sunday",
      ["0 4 * * SUN#1", "UTC", "2027-01-04T00:00Z"],
      ["2027-02-07T04:00Z", "2027-03-07T04:00Z"],
    ],
    [
      "takes 7 for Sunday, and tabs",
      [" 0\t0 * * 7 ", "UTC", "2027-01-01T00:00Z"],
      ["2027-01-03T00:00Z"],
    ],
  ])("%s", (_, [pattern = "", zone = "", from = ""], times) => {
    expect(timesOf(pattern, zone, from, times.length)).toEqual(times);
  });

  test.each([
    ["0 0 30 2 *", "that day never comes"],
    ["0 0 31 4,6 *", "that day never comes"],
    ["2030-01-01T00:00:00", "colon"],
    ["0 0 0 1 1 * 2030", "it has 7"],
    ["30 2 * *", "it has 4"],
    ["61 * * * *", "minute: 61"],
    ["@reboot", "names no time"],
    ["@often", "not known"],
    ["TZ=UTC 0 0 * * *", "time zone"],
  ])("%s is refused", (pattern, reason) => {
    expect(schedule().safeParse(pattern).error?.issues[0]?.message).toContain(reason);
  });
});

describe("a timetable", () => {
  const timetable = (pattern: string, terms = {}) =>
    new Timetable(
      { schedule: pattern, timeZone: "Europe/Berlin", catchUp: HOUR, ...terms },
      "seed",
    );

  test("gives one run a day over both clock changes, whenever leaders look", () => {
    const days = fc.constantFrom("2027-03-26T12:00Z", "2027-10-29T12:00Z");
    const gaps = fc.array(fc.integer({ min: 1, max: 59 * MINUTE }), { minLength: 5 });
    const property = fc.property(days, gaps, (start, pauses) => {
      const due: number[] = [];
      let next = timetable("30 2 * * *").after(at(start));
      for (let now = at(start), turn = 0; now < at(start) + 96 * HOUR; turn++) {
        now += Math.max(pauses[turn % pauses.length] ?? 0, (turn % 2) * 30 * MINUTE);
        const arrears = timetable("30 2 * * *").arrears(next ?? NaN, now);
        due.push(...arrears.due);
        next = arrears.next;
      }
      expect(due.map(shown)).toEqual(timesOf("30 2 * * *", "Europe/Berlin", start, 4));
    });
    fc.assert(property, { seed: 26, numRuns: 10 });
  });

  test("keeps every due time of a short gap", () => {
    const first = at("2027-01-01T00:00Z");
    expect(timetable("*/2 * * * * *").arrears(first, first + 5 * SECOND)).toEqual({
      due: [first, first + 2 * SECOND, first + 4 * SECOND],
      next: first + 6 * SECOND,
    });
  });

  test("runs only the latest after downtime, and says that others were missed", () => {
    const first = at("2027-01-01T00:00Z");
    expect(timetable("*/10 * * * *").arrears(first, first + 400 * 24 * HOUR + MINUTE)).toEqual({
      due: [first + 400 * 24 * HOUR],
      missedSince: first,
      next: first + 400 * 24 * HOUR + 10 * MINUTE,
    });
  });

  test.each([
    [59 * MINUTE, { due: [at("2027-01-01T01:30Z")], missedSince: undefined }],
    [61 * MINUTE, { due: [], missedSince: at("2027-01-01T01:30Z") }],
  ])("catches up only within its limit: %i ms late", (lateMs, outcome) => {
    const first = at("2027-01-01T01:30Z");
    const next = first + 24 * HOUR;
    expect(timetable("30 2 * * *").arrears(first, first + lateMs)).toEqual({ ...outcome, next });
  });

  test("jitters within its bound, alike on every leader", () => {
    const delays = () =>
      Array.from({ length: 200 }, (_, hour) => hour * HOUR).map(
        (due) => timetable("@hourly", { jitter: 5 * SECOND }).startOf(due) - due,
      );
    expect([...new Set(delays())].sort()).toEqual([0, 1000, 2000, 3000, 4000, 5000]);
    expect(delays()).toEqual(delays());
  });
});

describe("hours", () => {
  test.each([
    ["09:00-17:00", "2027-01-04T08:00Z", true],
    ["09:00-17:00", "2027-01-04T16:00Z", false],
    ["09:00-17:00", "2027-07-05T07:00Z", true],
    ["Mon-Fri 9:00 - 17:00", "2027-01-03T10:00Z", false],
    ["fri 22:00-06:00", "2027-01-02T03:00Z", true],
    ["fri 22:00-06:00", "2027-01-01T03:00Z", false],
    ["Fri-Mon 00:00-24:00", "2027-01-03T22:59Z", true],
    ["Sat, Sun 00:00-24:00", "2027-01-03T23:00Z", false],
  ])("%s in Berlin at %s: %s", (written, time, isWithin) => {
    expect(withinHours([hours().parse(written)], "Europe/Berlin")(at(time))).toBe(isWithin);
  });

  test.each(["9-17", "09:00-09:00", "25:00-26:00", "Moo 09:00-10:00", "Mon- 09:00-10:00"])(
    "%s is refused",
    (written) => expect(hours().safeParse(written).success).toBe(false),
  );

  test("a million spaces are refused, and not puzzled over", () => {
    expect(hours().safeParse(`Mon${" ".repeat(1e6)}x`).success).toBe(false);
  });
});
