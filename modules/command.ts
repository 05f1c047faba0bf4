import { because, listOf } from "../apis/schema/fields.ts";
import { commandLine, defineAction, joinWords, printable } from "../engine/module/index.ts";
import { expandWord } from "./commands/expansion.ts";
import { RUN_NOTES, RUN_RESULT } from "./commands/notes.ts";
import { guardRun, performRun, reachOfRun, resumeRun, RUN_PARAMETERS } from "./commands/running.ts";

export const command = defineAction({
  name: "command",
  summary: "Runs a program, with no shell.",
  example: `
    - command: systemctl daemon-reload
    - command: { run: "web-init --title {{ title }}", creates: /var/lib/web/ready }
    - command: { argv: [uname, -r], readOnly: true }
      register: kernel
  `,
  notes: [
    "Quotes and backslashes group words, and `|`, `>`, `*` and `$` are ordinary characters. " +
      "Only the text that you wrote separates words, so a value is never more than one " +
      "argument.",
    "To pass a list as several arguments, build `argv`: `argv: \"{{ ['install'] + packages }}\"`.",
    "A `{{ value | raw }}` is split into words as if you had written it. With `expand`, `~` and " +
      "`$NAME` are filled in in each word too.",
    ...RUN_NOTES,
  ],
  result: RUN_RESULT,
  subject: ["run", "argv"],
  shorthand: "run",
  parameters: {
    run: commandLine().optional().describe("A command line. A value is never more than one word."),
    argv: listOf(printable())
      .refine((words) => Boolean(words[0]), because("it names no program", "Put one first."))
      .optional()
      .describe("The program and its arguments, as a list."),
    unless: commandLine().optional().describe("It does not run if this command line succeeds."),
    ...RUN_PARAMETERS,
  },
  syntax: { run: "words", unless: "words" },
  exclusive: [["run", "argv"]],
  needs: [{ anyOf: ["run", "argv"] }],
  reach: reachOfRun,
  output: "stdout",
  isQuery: (spec) => spec.readOnly,
  describe: (spec) => `run: ${joinWords(wordsOf(spec))}`,
  guardedBy: ["creates", "removes", "unless"],
  guard: (spec, host) => guardRun(spec, spec.unless, host),
  async perform(spec, host) {
    const words = wordsOf(spec);
    const expanded = spec.expand ? words.map((word) => expandWord(word, spec, host)) : [];
    return performRun(spec.expand ? await Promise.all(expanded) : words, words, spec, host);
  },
  resume: (_spec, _keepsake, host) => resumeRun(host),
});

function wordsOf({ run, argv }: { run?: string[]; argv?: string[] }): string[] {
  return run ?? argv ?? [];
}
