import { listOf, text } from "../apis/schema/fields.ts";
import { defineAction, printable, quote } from "../engine/module/index.ts";
import { RUN_NOTES, RUN_RESULT } from "./commands/notes.ts";
import { guardRun, performRun, reachOfRun, resumeRun, RUN_PARAMETERS } from "./commands/running.ts";

export const shell = defineAction({
  name: "shell",
  summary: "Runs a script through /bin/sh, or another shell.",
  example: `
    - shell: web-dump {{ title }} | gzip > /var/backups/web.gz
    - shell:
        run: make && make install
        cwd: /usr/src/web
        unless: command -v web
  `,
  notes: [
    "A `{{ value }}` is text to the shell, inside or outside quotes, and `{{ value | raw }}` " +
      "says that it is code. A program that runs its arguments, such as `eval`, `sh -c` or " +
      "`ssh`, will still run a value that you hand it.",
    "Where a value cannot be kept as text, the step fails before it runs: in a here-document, " +
      "in backticks or `${...}`, right after `\\` or `$`, in arithmetic unless it is a whole " +
      "number, and after constructs that shells read differently, such as `$'...'` or `case` " +
      "inside `$(...)`. Pass such a value in `env` or `stdin`.",
    ...RUN_NOTES,
  ],
  result: RUN_RESULT,
  subject: ["run", "argv"],
  shorthand: "run",
  parameters: {
    run: text().optional().describe("The script. A value in it is text, in or out of quotes."),
    argv: listOf(printable()).optional().describe("One command as a list of words, all text."),
    unless: text().optional().describe("It does not run if this script succeeds."),
    executable: text().optional().describe("Another shell, such as `/bin/bash`."),
    ...RUN_PARAMETERS,
  },
  syntax: { run: "script", unless: "script" },
  exclusive: [["run", "argv"]],
  needs: [{ anyOf: ["run", "argv"] }],
  reach: reachOfRun,
  output: "stdout",
  isQuery: (spec) => spec.readOnly,
  describe: (spec) => `run: ${scriptOf(spec)}`,
  guardedBy: ["creates", "removes", "unless"],
  guard: (spec, host) =>
    guardRun(spec, spec.unless === undefined ? undefined : inShell(spec.unless, spec), host),
  perform: (spec, host) => performRun(inShell(scriptOf(spec), spec), scriptOf(spec), spec, host),
  resume: (_spec, _keepsake, host) => resumeRun(host),
});

function scriptOf({ run, argv = [] }: { run?: string; argv?: string[] }): string {
  return run ?? argv.map(quote).join(" ");
}

function inShell(script: string, { executable }: { executable?: string }): string[] {
  return executable === undefined ? ["/bin/sh", "-c", "--", script] : [executable, "-c", script];
}
