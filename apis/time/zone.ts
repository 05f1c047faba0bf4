import { parsedText, type Schema } from "../schema/fields.ts";

const UTC = "UTC";
const isKnown = new Map([[UTC, true]]);

export function timeZone(): Schema<string> {
  const remedy = "Use a name from the tz database, such as Europe/Berlin or America/New_York.";
  const parse = (name: string): string | undefined => (isTimeZone(name) ? name : undefined);
  return parsedText("a time zone", remedy, parse, { also: [] }).default(UTC);
}

/** Later versions of Node also take offsets, but each control peer must read what another took. */
function isTimeZone(name: string): boolean {
  if (isKnown.has(name)) return true;
  if (!/^[A-Za-z]/.test(name)) return false;
  try {
    isKnown.set(new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone, true);
    return true;
  } catch {
    return false;
  }
}
