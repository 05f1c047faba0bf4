// Schedules, as every cron reads them. One bad line makes Debian's ignore the whole file.
import { parsedText, type Schema } from "../../apis/schema/fields.ts";

interface Field {
  what: string;
  first: number;
  last: number;
  names?: string[];
}

const MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split(" ");
const WEEKDAYS = "sun mon tue wed thu fri sat".split(" ");
const NICKNAME = /^@(?:reboot|yearly|annually|monthly|weekly|daily|midnight|hourly)$/;
const ITEM = /^(?:(\w+)|(?:\*|(\w+)-(\w+))(?:\/0*[1-9]\d?)?)$/;

export const FIELDS = {
  minute: { what: "a minute", first: 0, last: 59 },
  hour: { what: "an hour", first: 0, last: 23 },
  day: { what: "a day of the month", first: 1, last: 31 },
  month: { what: "a month", first: 1, last: 12, names: MONTHS },
  weekday: { what: "a day of the week", first: 0, last: 7, names: WEEKDAYS },
} satisfies Record<string, Field>;

export function scheduleField(field: Field): Schema<string> {
  const remedy = `Use ${field.first} to ${field.last}, written like 5, 1-5, 1,3 or */2.`;
  return parsedText(field.what, remedy, (text) => (isField(text, field) ? text : undefined));
}

export function schedule(): Schema<string> {
  const remedy = 'Give minute, hour, day, month and weekday, like "30 2 * * 1-5", or "@daily".';
  return parsedText("a cron schedule", remedy, parseSchedule, { also: [] });
}

function parseSchedule(text: string): string | undefined {
  const words = text.trim().split(/\s+/);
  const fields: Field[] = Object.values(FIELDS);
  const isTimes =
    words.length === fields.length &&
    fields.every((field, index) => isField(words[index] ?? "", field));
  return isTimes || NICKNAME.test(text.trim()) ? words.join(" ") : undefined;
}

function isField(text: string, { first, last, names = [] }: Field): boolean {
  const numberOf = (word: string): number =>
    /^\d+$/.test(word) ? Number(word) : first + names.indexOf(word.toLowerCase());
  return text.split(",").every((item) => {
    const match = ITEM.exec(item);
    if (!match) return false;
    const [, only, from = only ?? String(first), to = only ?? String(last)] = match;
    return first <= numberOf(from) && numberOf(from) <= numberOf(to) && numberOf(to) <= last;
  });
}
