import { listOf, text } from "../apis/schema/fields.ts";
import { defineAction, printable, quote } from "../engine/module/index.ts";
import { guardRun, performRun, reachOfRun, RUN_PARAMETERS } from "./commands/running.ts";

export const shell = defineAction({
  name: "shell",
  summary: "Runs a script through /bin/sh.",
  subject: ["run", "argv"],
  shorthand: "run",
  parameters: {
    run: text().optional().describe("The script. A value in it is text, in or out of quotes."),
    argv: listOf(printable()).optional().describe("One command as a list of words, all text."),
    unless: text().optional().describe("It does not run if this script succeeds."),
    ...RUN_PARAMETERS,
  },
  syntax: { run: "script", unless: "script" },
  exclusive: [["run", "argv"]],
  needs: [{ anyOf: ["run", "argv"] }],
  reach: reachOfRun,
  isQuery: (spec) => spec.readOnly,
  describe: (spec) => `run: ${scriptOf(spec)}`,
  guard: (spec, host) =>
    guardRun(spec, spec.unless === undefined ? undefined : inShell(spec.unless), host),
  perform: (spec, host) => performRun(inShell(scriptOf(spec)), spec, host),
});

function scriptOf({ run, argv = [] }: { run?: string; argv?: string[] }): string {
  return run ?? argv.map(quote).join(" ");
}

function inShell(script: string): string[] {
  return ["/bin/sh", "-c", "--", script];
}
