import type { Builtins } from "../runtime/builtin.ts";
import { asText } from "../runtime/expect.ts";
import { isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { formatTime, type Moment } from "../time/strftime.ts";
import { readTime } from "../time/strptime.ts";
import { DateTime } from "../time/values.ts";
import { asFloat } from "./numbers.ts";

/** A locale knows the short names of its own region's zones, and calls the others `GMT+9`. */
function zoneNameAt(date: Date): string {
  for (const locale of ["en-US", "en-GB", "en-AU", "en-IN", "ja-JP"]) {
    const parts = new Intl.DateTimeFormat(locale, { timeZoneName: "short" }).formatToParts(date);
    const name = parts.find(({ type }) => type === "timeZoneName")?.value ?? "";
    if (/^[A-Z]+$/.test(name)) return name;
  }
  throw fault("this host's time zone has no known short name", "Use %z for its offset.");
}

function momentAt(date: Date, isUtc: boolean): Moment {
  if (Number.isNaN(date.getTime()))
    throw fault("there is no such time", "Give seconds since 1970.");
  const offset = isUtc ? 0 : Math.round(0 - date.getTimezoneOffset() * 60);
  const wall = BigInt(date.getTime() + offset * 1000) * 1000n;
  return { wall, offset, zoneName: () => (isUtc ? "GMT" : zoneNameAt(date)) };
}

function strftime(pattern: Item, seconds: Item = null, isUtc: Item = false): string {
  const date = seconds === null ? new Date() : new Date(Math.floor(asFloat(seconds)) * 1000);
  return formatTime(asText(pattern), momentAt(date, isTruthy(isUtc)));
}

export function now(isUtc: Item = false, pattern: Item = null): Item {
  const time = new DateTime({ wall: momentAt(new Date(), isTruthy(isUtc)).wall });
  return isTruthy(pattern) ? time.format(asText(pattern)) : time;
}

export const TIME_FILTERS: Builtins = {
  strftime: ["string_format, second?, utc?", strftime],
  to_datetime: [
    "string, format?",
    (text, format = "%Y-%m-%d %H:%M:%S") => readTime(asText(text), asText(format)),
  ],
};
