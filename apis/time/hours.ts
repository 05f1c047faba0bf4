// Hours of the week, such as `Mon-Fri 09:00-17:00`.
import { parsedText, type Schema } from "../schema/fields.ts";

const DAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const DAY_MINUTES = 24 * 60;
const WRITTEN = /^(?:([a-z][a-z, -]*?) +)?(\d\d?):([0-5]\d) ?[-–] ?(\d\d?):([0-5]\d)$/i;
/** Longer than any that makes sense. The pattern takes quadratic time over a run of spaces. */
const LONGEST = 200;

export interface Hours {
  /** On which it starts, from 0 for Sunday. */
  days: number[];
  /** Minutes after midnight. One that ends before it starts goes on into the next day. */
  from: number;
  until: number;
}

export function hours(): Schema<Hours> {
  const remedy = 'Write it like "09:00-17:00", "Mon-Fri 22:00-06:00" or "Sat,Sun 00:00-24:00".';
  return parsedText("a range of hours", remedy, parseHours, { also: [] });
}

/** Returns a test of whether a time lies in any of the ranges, on that zone's clocks. */
export function withinHours(ranges: Hours[], timeZone: string): (time: number) => boolean {
  const parts = { weekday: "short", hour: "numeric", minute: "numeric", hourCycle: "h23" } as const;
  const format = new Intl.DateTimeFormat("en", { timeZone, ...parts });
  return (time) => {
    const clock = new Map(format.formatToParts(time).map(({ type, value }) => [type, value]));
    const today = DAYS.indexOf(clock.get("weekday")?.toLowerCase() ?? "");
    const yesterday = (today + DAYS.length - 1) % DAYS.length;
    const minute = Number(clock.get("hour")) * 60 + Number(clock.get("minute"));
    return ranges.some(({ days, from, until }) =>
      from < until
        ? days.includes(today) && minute >= from && minute < until
        : (days.includes(today) && minute >= from) || (days.includes(yesterday) && minute < until),
    );
  };
}

function parseHours(text: string): Hours | undefined {
  const match = text.length > LONGEST ? null : WRITTEN.exec(text.trim());
  if (!match) return undefined;
  const [, named = "sun-sat", fromHour, fromMinute, untilHour, untilMinute] = match;
  const from = Number(fromHour) * 60 + Number(fromMinute);
  const until = Number(untilHour) * 60 + Number(untilMinute);
  const spans = named.toLowerCase().replaceAll(" ", "").split(",").map(daysIn);
  const isSound = from < DAY_MINUTES && until <= DAY_MINUTES && from !== until;
  const areNamed = spans.every((days) => days.length > 0);
  return isSound && areNamed ? { days: spans.flat(), from, until } : undefined;
}

/** `fri-mon` goes round the weekend. */
function daysIn(span: string): number[] {
  const [first = -1, last = first, ...others] = span.split("-").map((day) => DAYS.indexOf(day));
  if (first < 0 || last < 0 || others.length > 0) return [];
  const length = ((last - first + DAYS.length) % DAYS.length) + 1;
  return Array.from({ length }, (_, offset) => (first + offset) % DAYS.length);
}
