// Spells text so that cron hands it on unchanged.
import { Problem } from "../../apis/problem.ts";
import { quote } from "../../engine/module/index.ts";

/** Cron cuts a longer command or variable short, or ignores its file. */
const LONGEST_BYTES = 990;

/** To cron a `%` is a line break, and crons disagree on what a backslash before another means. */
export function spellCommand(script: string): string {
  const code = script.trim();
  if (!/[\r\n]|\\[\\%]|\\$/.test(code)) return bounded("command", code.replaceAll("%", "\\%"));
  const octal = (character: string): string =>
    `\\0${character.charCodeAt(0).toString(8).padStart(3, "0")}`;
  const escaped = code.replace(/[\r\\%]/g, octal).replaceAll("\n", "\\n");
  return bounded("command", `eval "$(printf \\%b ${quote(escaped)})"`);
}

/** Cron has quotes, but no escapes. Debian's trims the end even within them. */
export function spellVariable(name: string, value: string): string {
  const mark = ['"', "'"].find((it) => !value.includes(it));
  if (/[\0\r\n]|\s$/.test(value) || mark === undefined) {
    throw new Problem({
      code: "InvalidValue",
      message: `cron cannot set ${name} to text with a line break, a final space or both kinds of quote`,
      remedy: "Set it in the command instead.",
    });
  }
  return bounded(`variable ${name}`, `${name}=${mark}${value}${mark}`);
}

function bounded(what: string, text: string): string {
  if (Buffer.byteLength(text) <= LONGEST_BYTES) return text;
  throw new Problem({
    code: "LimitExceeded",
    message: `the ${what} is longer than the ${LONGEST_BYTES} bytes that cron reads`,
    remedy: 'Put it in a script with a "file" step, and run that.',
  });
}
