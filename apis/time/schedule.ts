// crontab's schedules. Only this file knows croner, which also takes dates, years and 30 February.
import { Cron } from "croner";
import * as z from "zod";
import { messageOf } from "../problem.ts";
import { text, type Schema } from "../schema/fields.ts";
import { quoted } from "../values/value.ts";

const SECOND_MS = 1000;
const FORM =
  'Write minute, hour, day, month and weekday, as in "30 2 * * *", or a name such as "@daily".';

/** The times at which something is due, in milliseconds since the epoch. */
export class Schedule {
  private readonly cron: Cron;

  constructor(pattern: string, timeZone = "UTC") {
    this.cron = new Cron(fieldsOf(pattern).join(" "), {
      timezone: timeZone,
      mode: "5-or-6-parts",
      // As in cron, "30 2,14 * * *" has fixed times, which a clock change neither drops nor repeats.
      fixedTimeRule: "no-wildcard",
      domAndDow: !takesEitherDay(pattern),
    });
  }

  after(time: number): number | undefined {
    return this.cron.nextRun(new Date(time))?.getTime();
  }

  latestBy(time: number): number | undefined {
    const nextSecond = (Math.floor(time / SECOND_MS) + 1) * SECOND_MS;
    return this.cron.previousRuns(1, new Date(nextSecond))[0]?.getTime();
  }
}

/** cron runs a job on a day that matches either day field, unless one of them starts with `*`. */
export function takesEitherDay(pattern: string): boolean {
  const fields = fieldsOf(pattern);
  return [fields.at(-3), fields.at(-1)].every((field) => field && !/^[*?]/.test(field));
}

export function schedule(): Schema<string> {
  return text().transform((pattern, context) => {
    const fault = faultIn(pattern);
    if (fault === undefined) return pattern;
    context.addIssue({ code: "custom", message: fault.message, params: { remedy: fault.remedy } });
    return z.NEVER;
  });
}

function fieldsOf(pattern: string): string[] {
  return pattern.trim().split(/\s+/);
}

function faultIn(pattern: string): { message: string; remedy: string } | undefined {
  const refusal = (reason: string, remedy = FORM): { message: string; remedy: string } => ({
    message: `${quoted(pattern)} is not a schedule: ${reason}`,
    remedy,
  });
  const fields = fieldsOf(pattern);
  if (/^(CRON_)?TZ=/.test(pattern)) return refusal("it names a time zone", 'Use "timeZone".');
  if (/^@reboot$/i.test(pattern)) return refusal("it names no time", "Use a systemd unit.");
  if (pattern.includes(":")) return refusal("it has a colon");
  const isName = fields.length === 1 && fields[0]?.startsWith("@");
  if (!isName && fields.length !== 5 && fields.length !== 6) {
    return refusal(`it has ${fields.length} of the five fields, or six with seconds first`);
  }
  try {
    if (new Schedule(pattern).after(Date.UTC(2000, 0)) !== undefined) return undefined;
    return refusal("that day never comes", 'For the last day of a month, write "L" as the day.');
  } catch (error) {
    const reason = messageOf(error).replace(/^CronPattern: (Syntax error, )?/, "");
    return refusal(isName ? "that name is not known" : lowerFirst(reason).replace(/\.$/, ""));
  }
}

function lowerFirst(sentence: string): string {
  return sentence.charAt(0).toLowerCase() + sentence.slice(1);
}
