import { flag, mapOf, matching } from "../apis/schema/fields.ts";
import { defineResource, presence, printable, type Claims } from "../engine/module/index.ts";
import { accountName } from "./accounts/fields.ts";
import { findUser } from "./accounts/lookup.ts";
import { spellCommand, spellVariable } from "./cron/quoting.ts";
import { FIELDS, schedule, scheduleField } from "./cron/schedule.ts";
import { parseMode } from "./paths/mode.ts";
import { locate, reachOfPath, requireParent } from "./paths/locate.ts";
import { claimFile, FILE_FACETS, managedText, type WholeWish } from "./system/files.ts";

const FOLDER = "/etc/cron.d";
const TIMES = Object.keys(FIELDS);
/** Cron ignores a file that anyone but root could have written. */
const TRUSTED = { uid: 0, mode: parseMode("go-w") };

const variableName = matching(/^[A-Za-z_]\w*$/, "a variable's name", "Write it like MAILTO.");

export const cron = defineResource({
  name: "cron",
  summary: "A job for the host's own cron, as a file in `/etc/cron.d`.",
  example: `
    - cron:
        name: backup
        schedule: "30 2 * * *"
        command: backup --to {{ target }} > /var/log/backup-$(date +%F).log
        env: { MAILTO: root }
    - cron: { name: old-report, state: absent }
  `,
  notes: [
    "`command` is a script for `/bin/sh`, in which each `{{ value }}` is text, as in `shell`. " +
      "Write `%` and line breaks as they are: tend escapes them for cron.",
    "Give `schedule`, or `minute` with any of `hour`, `day`, `month` and `weekday`, of which " +
      "the others are then `*`.",
    "The job runs only if a cron daemon is installed.",
  ],
  ...FILE_FACETS.file,
  facets: FILE_FACETS,
  subject: ["name"],
  parameters: {
    name: matching(
      /^[\w-]{1,255}$/,
      "a name that cron reads",
      'Use letters, digits, "_" and "-".',
    ).describe("The file's name. Cron would ignore one with a dot or a space."),
    state: presence(),
    command: matching(/^\s*\S/, "a command", "Say what to run.")
      .optional()
      .describe("What to run."),
    schedule: schedule().optional().describe("Five crontab fields, `@daily` or the like."),
    minute: scheduleField(FIELDS.minute).optional().describe("0 to 59."),
    hour: scheduleField(FIELDS.hour).optional().describe("0 to 23."),
    day: scheduleField(FIELDS.day).optional().describe("1 to 31."),
    month: scheduleField(FIELDS.month).optional().describe("1 to 12, or `jan` to `dec`."),
    weekday: scheduleField(FIELDS.weekday).optional().describe("0 to 7, or `sun` to `sat`."),
    user: accountName.default("root").describe("Whom it runs as."),
    env: mapOf(printable(), variableName)
      .optional()
      .describe("Variables for the job, such as `PATH` and `MAILTO`."),
    enabled: flag().default(true).describe("If false, the job is kept as a comment."),
  },
  syntax: { command: "script" },
  exclusive: TIMES.map((field) => ["schedule", field]),
  needs: [
    { anyOf: ["command"], state: "present" },
    // An hour alone would run the job in every minute of it.
    { anyOf: ["schedule", "minute"], state: "present" },
  ],
  reach: ({ name }, host) => reachOfPath({ path: name && `${FOLDER}/${name}` }, host),

  async claims(spec, host): Promise<Claims<WholeWish>> {
    const path = `${FOLDER}/${spec.name}`;
    if (spec.state === "absent") return claimFile(path, null, host);
    requireParent(locate(path, host, { follow: true }));
    await findUser(spec.user, host);

    const { minute = "*", hour = "*", day = "*", month = "*", weekday = "*" } = spec;
    const times = spec.schedule ?? [minute, hour, day, month, weekday].join(" ");
    const lines = [
      ...Array.from(spec.env ?? [], ([name, value]) => spellVariable(name, value)),
      `${spec.enabled ? "" : "# "}${times} ${spec.user} ${spellCommand(spec.command ?? "")}`,
    ];
    return claimFile(path, managedText(lines), host, TRUSTED);
  },
});
