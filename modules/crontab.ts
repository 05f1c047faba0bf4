import { resolve } from "node:path";
import { Problem } from "../apis/problem.ts";
import { flag, matching, oneOf, parsedText, type Fields } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import { actingUser } from "./accounts/acting.ts";
import { accountName } from "./accounts/fields.ts";
import { findUser } from "./accounts/lookup.ts";
import { setEntry, type Key, type Neighbour } from "./cron/entries.ts";
import { FIELDS, scheduleField } from "./cron/schedule.ts";
import { CRONTAB_ENTRY, idOfEntry } from "./cron/user-table.ts";
import { claimEdit, editFacet } from "./system/files.ts";

const oneLine = parsedText("one line", "Leave out the line breaks within it.", (text) => {
  const line = text.replace(/^[\r\n]+|[\r\n]+$/g, "");
  return /[\0\r\n]/.test(line) ? undefined : line;
});
const variableName = matching(/^[^\s=]+$/, "a variable's name", "Write it like MAILTO.").optional();

const PARAMETERS = {
  name: oneLine.optional().describe("What the job is called in the comment before it."),
  state: presence(),
  job: oneLine.optional().describe("The command, exactly as cron is to read it."),
  minute: scheduleField(FIELDS.minute).default("*").describe("0 to 59."),
  hour: scheduleField(FIELDS.hour).default("*").describe("0 to 23."),
  day: scheduleField(FIELDS.day).default("*").describe("1 to 31."),
  month: scheduleField(FIELDS.month).default("*").describe("1 to 12, or `jan` to `dec`."),
  weekday: scheduleField(FIELDS.weekday).default("*").describe("0 to 7, or `sun` to `sat`."),
  nickname: oneOf("reboot", "hourly", "daily", "weekly", "monthly", "yearly", "annually")
    .optional()
    .describe("When it runs, instead of those five."),
  disabled: flag().default(false).describe("Keeps the job as a comment."),
  user: accountName
    .optional()
    .describe("Whose crontab or job it is. The default is `runAs`, or root."),
  file: matching(/^[^\0]+$/, "a file's name", "Write it like backups.")
    .optional()
    .describe("A file, from `/etc/cron.d`, instead of the user's crontab."),
  marker: matching(/^\w+$/, "a word", "Write it like Ansible.")
    .default("tend")
    .describe("The comment before the job is `#MARKER: NAME`."),
  variable: variableName.describe("Sets this variable, instead of a job."),
  value: oneLine.optional().describe("Its value."),
  after: variableName.describe("The variable that a new one follows. Otherwise it goes first."),
  before: variableName.describe("The variable that a new one precedes."),
};

interface Edit extends Neighbour {
  key: Key;
  line: string | null;
}

export const crontab = defineResource({
  name: "crontab",
  summary: "One job or variable in a user's crontab, or in a file that holds others.",
  example: String.raw`
    - crontab: { name: rotate, user: web, minute: 5, hour: 3, job: rotate-logs $(date +\%F) }
    - crontab: { variable: MAILTO, value: ops, user: web }
  `,
  notes: [
    "A job is known by the comment before it, so `marker` takes over those of another tool. A " +
      "file goes with its last entry.",
    "`job` is code, the values in it too, and cron reads a bare `%` as a line break. For a new " +
      "job prefer [cron](cron.md), which keeps values as text.",
  ],
  givesWay: true,
  kind: CRONTAB_ENTRY,
  facets: {
    edit: editFacet<Edit>((lines, edit) => setEntry(lines, edit.key, edit.line, edit), {
      goesWhenEmptied: true,
    }),
  },
  subject: ["name", "variable"],
  parameters: PARAMETERS,
  exclusive: [
    ["name", "variable"],
    ["job", "value"],
    ["after", "before"],
  ],
  needs: [{ anyOf: ["name", "variable"] }, { anyOf: ["job", "value"], state: "present" }],

  async claims(spec, host): Promise<Claims<string | null, Neighbour>> {
    const { name, variable, file, after, before } = spec;
    const user = spec.user ?? (await actingUser(host))?.name ?? "root";
    const key: Key =
      variable === undefined
        ? { type: "job", heading: `#${spec.marker}: ${name}` }
        : { type: "variable", name: variable };
    const line = spec.state === "present" ? lineOf(spec, user) : null;
    if (file !== undefined) {
      const edit = { key, line, after, before };
      const part = `${key.type} ${variable ?? name}`;
      return [claimEdit(resolve("/etc/cron.d", file), { part, edit, adds: line }, host)];
    }
    if (line !== null) await findUser(user, host);
    return [{ id: idOfEntry(user, key), part: "whole", wish: line, options: { after, before } }];
  },

  want: (line: string | null) => (line === null ? null : { line }),
});

function lineOf(spec: Fields<typeof PARAMETERS>, user: string): string {
  const { variable, value, job, nickname, file } = spec;
  if (variable !== undefined) return `${variable}="${value ?? job}"`;
  const times = [spec.minute, spec.hour, spec.day, spec.month, spec.weekday];
  if (nickname && times.some((time) => time !== "*")) {
    throw new Problem({
      code: "InvalidValue",
      message: `"${nickname}" says already when the job runs`,
      remedy: 'Give either "nickname" or the times.',
    });
  }
  const schedule = nickname ? `@${nickname}` : times.join(" ");
  const words = [schedule, ...(file === undefined ? [] : [user]), job ?? value];
  return `${spec.disabled ? "#" : ""}${words.join(" ")}`;
}
