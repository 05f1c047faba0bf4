// Reads a time by a format, as Python's `strptime` does.
import { repr } from "../python/print.ts";
import { escapePattern, replaceEach } from "../python/text.ts";
import { compilePattern } from "../regex/pattern.ts";
import { fault } from "../runtime/problems.ts";
import { MONTHS, SHORTHANDS, WEEKDAYS } from "./strftime.ts";
import { DateTime, DAY } from "./values.ts";

const shortened = (names: string[]): string[] => names.map((name) => name.slice(0, 3));
const TO_TWELVE = "1[0-2]|0?[1-9]";

const FIELDS: Partial<Record<string, string>> = {
  A: WEEKDAYS.join("|"),
  a: shortened(WEEKDAYS).join("|"),
  B: MONTHS.join("|"),
  b: shortened(MONTHS).join("|"),
  d: "3[01]|[12][0-9]|[0 ]?[1-9]",
  f: "[0-9]{1,6}",
  H: "2[0-3]|[01]?[0-9]",
  I: TO_TWELVE,
  j: "36[0-6]|3[0-5][0-9]|[12][0-9]{2}|0?[1-9][0-9]|0{0,2}[1-9]",
  M: "[0-5]?[0-9]",
  m: TO_TWELVE,
  p: "am|pm",
  S: "6[01]|[0-5]?[0-9]",
  Y: "[0-9]{4}",
  y: "[0-9]{2}",
  Z: "utc|gmt",
  z: "[-+](?:[01][0-9]|2[0-3]):?[0-5][0-9]|(?-i:Z)",
};

function patternOf(format: string): string {
  return replaceEach(format, /%([^]?)|\s+|[^]/g, ([whole, letter]) => {
    if (letter === undefined) return whole.trim() === "" ? "\\s+" : escapePattern(whole);
    if (letter === "%") return "%";
    if (/[cxX]/.test(letter)) return patternOf(SHORTHANDS[letter]?.replace("%e", "%d") ?? "");
    const field = FIELDS[letter];
    if (field !== undefined) return `(?P<${letter}>${field})`;
    const remedy = `Use these: %${Object.keys(FIELDS).join(" %")}.`;
    throw fault(`a time cannot be read by "${whole}"`, remedy);
  });
}

/** `Z`, `+02`, `-0130` or `+01:30` in seconds. */
function offsetOf(zone: string | undefined): number | undefined {
  if (zone === undefined) return undefined;
  const [, sign, hours = "0", minutes = "0"] = /([-+])(\d\d?):?(\d\d)?/.exec(zone) ?? [];
  const seconds = Number(hours) * 3600 + Number(minutes) * 60;
  return sign === "-" ? 0 - seconds : seconds;
}

function microsOf(fraction = ""): number {
  return Number(fraction.slice(0, 6).padEnd(6, "0"));
}

export function readTime(text: string, format: string): DateTime {
  const pattern = compilePattern(patternOf(format), { ignoreCase: true });
  const match = pattern.match(text);
  if (match?.end !== text.length) {
    const message = `${repr(text)} does not have the format ${repr(format)}`;
    throw fault(message, "Give its format, as in to_datetime('%Y-%m-%dT%H:%M:%SZ').");
  }
  const found = Object.fromEntries(
    Array.from(pattern.groupNames, ([name, group]) => [name, match.groups[group] ?? ""]),
  ) as Partial<Record<string, string>>;

  const { Y = "1900", y, m = "1", d = "1", H = "0", I, M = "0", S = "0", j } = found;
  const year = y === undefined ? Number(Y) : Number(y) + (Number(y) < 69 ? 2000 : 1900);
  const name = (found.B ?? found.b)?.toLowerCase();
  const month = name ? MONTHS.findIndex((known) => known.toLowerCase().startsWith(name)) + 1 : m;
  const hour = I === undefined ? H : (Number(I) % 12) + (found.p?.toLowerCase() === "pm" ? 12 : 0);

  const date = j === undefined ? [year, month, d] : [year, 1, 1];
  const fields = [...date, hour, M, S, microsOf(found.f)].map(Number);
  const { wall, offset } = DateTime.of(fields, offsetOf(found.z));
  return new DateTime({ wall: wall + (BigInt(j ?? "1") - 1n) * DAY, offset });
}

/** A date or a time as YAML writes it. */
export function readTimestamp(text: string): DateTime {
  const fields = (text.match(/\d+/g) ?? []).slice(0, 6).map(Number);
  if (fields.length === 3) return DateTime.of(fields, undefined, "date");
  const [, fraction, zone] = /:\d\d:\d\d(?:\.(\d*))?\s*(.+)?$/.exec(text) ?? [];
  return DateTime.of([...fields, microsOf(fraction)], offsetOf(zone));
}
