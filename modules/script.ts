import { text } from "../apis/schema/fields.ts";
import { defineAction, printable } from "../engine/module/index.ts";
import { RUN_NOTES, RUN_RESULT } from "./commands/notes.ts";
import { guardRun, performRun, reachOfRun, resumeRun, RUN_PARAMETERS } from "./commands/running.ts";

const { creates, removes, cwd, env, user, readOnly, expand, details } = RUN_PARAMETERS;

/** The user's own shell makes the file, so it is that user's. Some hosts run nothing from /tmp. */
const PREPARATION = `
for tend_folder in "\${TMPDIR:-/tmp}" "$HOME"; do
  tend_script=$(mktemp "$tend_folder/tend-script.XXXXXXXX") || continue
  chmod 700 "$tend_script" && test -x "$tend_script" && break
  rm -f "$tend_script"
  tend_script=
done
test -n "$tend_script" || { echo "no folder lets this user run a script" >&2; exit 126; }
trap 'rm -f "$tend_script"' EXIT
trap 'exit 143' TERM
cat > "$tend_script" || exit 126
`;

export const script = defineAction({
  name: "script",
  givesWay: true,
  summary: "Runs a script that is not on the host, with the interpreter that its first line names.",
  example: `
    - script:
        content: |
          #!/usr/bin/perl
          print "Hello, $ARGV[0]\\n";
        args: "{{ node.name }}"
        readOnly: true
  `,
  notes: [
    "For one of the TaskBook's files, write `content: \"{{ lookup('file', 'setup.py') }}\"`. The " +
      "script is in a private file while it runs, and has no standard input.",
    "`args` is read by `/bin/sh`, and a value in it is text, as in a [`shell`](shell.md) step.",
    ...RUN_NOTES,
  ],
  result: RUN_RESULT,
  subject: ["args"],
  parameters: {
    content: printable().describe("The script."),
    args: printable().optional().describe("What follows its name on the command line."),
    executable: text().optional().describe("The command line to run it with, such as `python3`."),
    ...{ creates, removes, cwd, env, user, readOnly, expand, details },
  },
  syntax: { args: "script", executable: "script" },
  reach: reachOfRun,
  output: "stdout",
  isQuery: (spec) => spec.readOnly,
  describe: ({ args }) => `run a script${args ? ` with ${args}` : ""}`,
  guardedBy: ["creates", "removes"],
  guard: (spec, host) => guardRun(spec, undefined, host),
  perform(spec, host) {
    const { content, executable = "", args = "" } = spec;
    const line = `${executable} "$tend_script" ${args}`;
    // A here-document or a `read` at the end of a script needs the end of its line.
    const stdin = content.endsWith("\n") ? content : `${content}\n`;
    return performRun(["/bin/sh", "-c", PREPARATION + line], line.trim(), { ...spec, stdin }, host);
  },
  resume: (_spec, _keepsake, host) => resumeRun(host),
});
