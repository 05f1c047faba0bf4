// The C library's `strftime`, in the C locale.
import { repeat, replaceEach } from "../python/text.ts";
import { fault } from "../runtime/problems.ts";

export interface Moment {
  /** What a clock on the wall shows, as microseconds since it showed the start of 1970. */
  wall: bigint;
  /** Seconds ahead of UTC, if that is known. */
  offset?: number | undefined;
  zoneName?: () => string;
}

export const MONTHS =
  "January February March April May June July August September October November December".split(
    " ",
  );
export const WEEKDAYS = "Sunday Monday Tuesday Wednesday Thursday Friday Saturday".split(" ");
const DAY_MS = 86_400_000;

/** The conversions that stand for several others. */
export const SHORTHANDS: Partial<Record<string, string>> = {
  c: "%a %b %e %H:%M:%S %Y",
  D: "%m/%d/%y",
  F: "%Y-%m-%d",
  r: "%I:%M:%S %p",
  R: "%H:%M",
  T: "%H:%M:%S",
  x: "%m/%d/%y",
  X: "%H:%M:%S",
};

/** A Date whose UTC fields are those of the wall clock, to the second. */
export function clockOf({ wall }: Moment): Date {
  const seconds = wall / 1_000_000n - (wall % 1_000_000n < 0n ? 1n : 0n);
  return new Date(Number(seconds) * 1000);
}

/** Without an offset, the time is this host's. */
export function epochSecondsOf(moment: Moment): number {
  const clock = clockOf(moment);
  if (moment.offset !== undefined) return clock.getTime() / 1000 - moment.offset;
  return Date.parse(clock.toISOString().replace("Z", "")) / 1000;
}

export function formatOffset(offset: number, separator: string): string {
  const wall = BigInt(Math.abs(offset)) * 1_000_000n;
  return formatTime(`${offset < 0 ? "-" : "+"}%H${separator}%M`, { wall });
}

/** From 0. */
function dayOfYear(clock: Date): number {
  return Math.round((clock.getTime() - new Date(clock).setUTCMonth(0, 1)) / DAY_MS);
}

function daysSinceMonday(clock: Date): number {
  return (clock.getUTCDay() + 6) % 7;
}

/** A week belongs to the year that its Thursday is in. */
function thursdayOf(clock: Date): Date {
  return new Date(clock.getTime() + (3 - daysSinceMonday(clock)) * DAY_MS);
}

type NumberField = [width: number, fill: string, read: (clock: Date, moment: Moment) => number];

const NUMBERS: Partial<Record<string, NumberField>> = {
  C: [1, "0", (clock) => Math.floor(clock.getUTCFullYear() / 100)],
  d: [2, "0", (clock) => clock.getUTCDate()],
  e: [2, " ", (clock) => clock.getUTCDate()],
  G: [1, "0", (clock) => thursdayOf(clock).getUTCFullYear()],
  g: [2, "0", (clock) => thursdayOf(clock).getUTCFullYear() % 100],
  H: [2, "0", (clock) => clock.getUTCHours()],
  I: [2, "0", (clock) => clock.getUTCHours() % 12 || 12],
  j: [3, "0", (clock) => dayOfYear(clock) + 1],
  k: [2, " ", (clock) => clock.getUTCHours()],
  l: [2, " ", (clock) => clock.getUTCHours() % 12 || 12],
  M: [2, "0", (clock) => clock.getUTCMinutes()],
  m: [2, "0", (clock) => clock.getUTCMonth() + 1],
  S: [2, "0", (clock) => clock.getUTCSeconds()],
  // The C library takes the fields for local time, whatever their zone.
  s: [1, " ", (_, moment) => epochSecondsOf(moment.zoneName ? moment : { wall: moment.wall })],
  U: [2, "0", (clock) => Math.floor((dayOfYear(clock) + 7 - clock.getUTCDay()) / 7)],
  u: [1, "0", (clock) => daysSinceMonday(clock) + 1],
  V: [2, "0", (clock) => Math.floor(dayOfYear(thursdayOf(clock)) / 7) + 1],
  W: [2, "0", (clock) => Math.floor((dayOfYear(clock) + 7 - daysSinceMonday(clock)) / 7)],
  w: [1, "0", (clock) => clock.getUTCDay()],
  Y: [1, "0", (clock) => clock.getUTCFullYear()],
  y: [2, "0", (clock) => clock.getUTCFullYear() % 100],
};

function zoneNameOf({ offset, zoneName }: Moment): string {
  if (zoneName) return zoneName();
  return offset === undefined ? "" : `UTC${offset === 0 ? "" : formatOffset(offset, ":")}`;
}

const WORDS: Partial<Record<string, (clock: Date, moment: Moment) => string | undefined>> = {
  A: (clock) => WEEKDAYS[clock.getUTCDay()],
  a: (clock) => WEEKDAYS[clock.getUTCDay()]?.slice(0, 3),
  B: (clock) => MONTHS[clock.getUTCMonth()],
  b: (clock) => MONTHS[clock.getUTCMonth()]?.slice(0, 3),
  h: (clock) => MONTHS[clock.getUTCMonth()]?.slice(0, 3),
  n: () => "\n",
  P: (clock) => (clock.getUTCHours() < 12 ? "am" : "pm"),
  p: (clock) => (clock.getUTCHours() < 12 ? "AM" : "PM"),
  t: () => "\t",
  Z: (_, moment) => zoneNameOf(moment),
  z: (_, { offset }) => (offset === undefined ? "" : formatOffset(offset, "")),
  "%": () => "%",
};

const FILLS: Partial<Record<string, string>> = { "-": "", _: " ", "0": "0" };

export function formatTime(pattern: string, moment: Moment): string {
  const clock = clockOf(moment);
  return replaceEach(pattern, /%([-_0^]?)(\d*)([^])/g, ([whole, flag = "", width, letter = ""]) => {
    const number = NUMBERS[letter];
    if (number) {
      const [usualWidth, usualFill, read] = number;
      const digits = String(read(clock, moment));
      const fill = (FILLS[flag] ?? usualFill) || (width ? " " : "");
      return repeat(fill, Math.max(usualWidth, Number(width)) - digits.length) + digits;
    }

    const shorthand = SHORTHANDS[letter];
    const word = shorthand ? formatTime(shorthand, moment) : WORDS[letter]?.(clock, moment);
    if (/[EO#]/.test(letter) || (width && word !== undefined)) {
      throw fault(`the time format "${whole}" is not supported`, "Remove its modifier or width.");
    }
    return flag === "^" && letter !== "P" ? (word ?? whole).toUpperCase() : (word ?? whole);
  });
}
