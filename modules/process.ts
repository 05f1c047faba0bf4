import { Problem } from "../apis/problem.ts";
import { oneOf, text } from "../apis/schema/fields.ts";
import { parseWith } from "../apis/schema/validate.ts";
import { Sourced } from "../apis/values/source.ts";
import { absolutePath, defineResource, type Claim } from "../engine/module/index.ts";
import { programKind, wantRunning } from "./programs/kind.ts";
import { PLAIN_PROCESS } from "./programs/plain-process.ts";
import { ON_LOGS, ON_RESTARTS, PROGRAM_PARAMETERS, programName } from "./programs/settings.ts";
import { settingsOf, type Settings } from "./programs/settings.ts";
import { CHECK_PARAMETERS, processCheck } from "./queries/processes.ts";

const PROCESS = programKind(PLAIN_PROCESS);
const MANAGING = ["command", "state"];
const { match, min, max } = CHECK_PARAMETERS;

export const processModule = defineResource({
  name: "process",
  summary: "A program that is kept running without systemd, or a check that a process runs.",
  example: `
    - process: { name: web, command: [node, server.js], cwd: /srv/web, env: { PORT: 8080 } }
    - process: { name: old-web, state: absent }
    - process: nginx
    - process: { match: "celery .*worker", user: shop, min: 4 }
    - process: { pidFile: /run/web.pid, name: web }
  `,
  notes: [
    `With \`command\` or \`state\` it manages a program, and needs no root. ${ON_RESTARTS}`,
    "Of tend's environment the program gets only `PATH`, `HOME`, `LANG` and `TZ`. It is stopped " +
      "together with all that it has started.",
    ON_LOGS,
    "Without `command` and `state` it is a check, which gives the result below.",
    ...(processCheck.notes ?? []),
  ],
  result: processCheck.result,
  givesWay: true,
  kind: PROCESS,
  asCheck: processCheck,
  checksUnless: MANAGING,
  subject: processCheck.subject,
  shorthand: "name",
  parameters: {
    name: text()
      .optional()
      .describe("What tend knows it by. In a check, its name as `ps` or its command line has it."),
    state: oneOf("present", "absent").optional().describe("Whether it should run."),
    ...PROGRAM_PARAMETERS,
    user: CHECK_PARAMETERS.user,
    pidFile: absolutePath().optional().describe("A file that gets its process id, or holds it."),
    match,
    min,
    max,
  },
  exclusive: MANAGING.flatMap((name) => ["match", "min", "max"].map((other) => [name, other])),
  needs: processCheck.needs,
  reach: ({ name }) => (name === undefined ? [] : [{ kind: PROCESS, id: name }]),

  claims(spec, host): Claim<Settings | null>[] {
    if (spec.name === undefined) throw lacking("name");
    const id = parseWith(programName(), new Sourced(spec.name), "process name");
    if (spec.state === "absent") return [{ id, part: "whole", wish: null }];
    if (spec.command === undefined) throw lacking("command");
    return [{ id, part: "whole", wish: settingsOf(`process-${id}`, spec, host) }];
  },

  want: wantRunning<Settings>,
});

function lacking(parameter: string): Problem {
  const message = `process needs a value for "${parameter}" to keep a program running`;
  return new Problem({ code: "InvalidValue", message, remedy: `Add "${parameter}: ...".` });
}
