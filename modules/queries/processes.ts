import { readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { systemCodeOf } from "../../apis/problem.ts";
import { text, wholeNumber, type Fields } from "../../apis/schema/fields.ts";
import { absolutePath, compilePattern, defineAction } from "../../engine/module/index.ts";
import { noteUnmadeChanges, pattern, refuseInDoubt, type Host } from "../../engine/module/index.ts";
import { findId } from "../accounts/lookup.ts";
import { locate } from "../paths/locate.ts";
import { endOf } from "./content.ts";
import { AS_CHECK, verdictOn } from "./limits.ts";

export const CHECK_PARAMETERS = {
  name: text().optional().describe("The program's name, as `ps` or its command line has it."),
  match: pattern().optional().describe("A regular expression to be found in its command line."),
  pidFile: absolutePath().optional().describe("A file that holds its process id."),
  user: text().optional().describe("The user that it runs as."),
  min: wholeNumber(0)
    .optional()
    .describe("It fails if there are fewer. The default is 1, unless `max` is 0."),
  max: wholeNumber(0).optional().describe("It fails if there are more."),
};

type Spec = Fields<typeof CHECK_PARAMETERS>;

export const processCheck = defineAction({
  name: "process",
  summary: "Checks that a process runs.",
  example: `
    - process: nginx
    - process: { match: "celery .*worker", user: shop, min: 4 }
    - process: { pidFile: /run/web.pid, name: web }
  `,
  notes: [
    "A process counts if it meets all that is given, and has not ended. Add `name` or `match` " +
      "to `pidFile`, or another process that has been given that id will pass for it.",
    AS_CHECK,
  ],
  result: { count: "How many there are.", pids: "Their ids." },
  subject: ["name", "match", "pidFile"],
  shorthand: "name",
  parameters: CHECK_PARAMETERS,
  needs: [{ anyOf: ["name", "match", "pidFile", "user"] }],
  output: "count",
  isQuery: () => true,
  describe: (spec) => `look for a process ${describe(spec)}`,

  async perform(spec, host) {
    refuseInDoubt(host);
    noteUnmadeChanges(host);
    const { max = Infinity, min = Math.min(1, max) } = spec;
    const pids = (await find(spec, host)).sort((a, b) => a - b);
    const count = pids.length;
    const found = count === 1 ? "there is 1 process" : `there are ${count} processes`;
    return verdictOn(
      { count, pids },
      [
        count === 0 && min > 0 && `there is no process ${describe(spec)}`,
        count < min && `${found} ${describe(spec)}, and should be at least ${min}`,
        count > max && `${found} ${describe(spec)}, and should be at most ${max}`,
      ],
      "Look at the host's processes.",
    );
  },
});

async function find({ name, match, pidFile, user }: Spec, host: Host): Promise<number[]> {
  const uid = user === undefined ? undefined : await findId("passwd", user, host);
  const wanted = match === undefined ? undefined : compilePattern(match);
  const meets = (pid: string): boolean => {
    const status = partOf(pid, "status");
    const field = (key: string): string[] =>
      new RegExp(`^${key}:\t(.*)$`, "m").exec(status)?.[1]?.split("\t") ?? [];
    // Each thread has a folder too, which is not listed but can be named.
    if (field("Tgid")[0] !== pid || /^[ZX]/.test(field("State")[0] ?? "")) return false;
    if (uid !== undefined && field("Uid")[1] !== String(uid)) return false;
    const words = partOf(pid, "cmdline").replace(/\0+$/, "").split("\0");
    if (name !== undefined && ![field("Name")[0], basename(words[0] ?? "")].includes(name))
      return false;
    return !wanted || Boolean(wanted.search(words.join(" ")));
  };
  const candidates = pidFile === undefined ? readdirSync("/proc") : [pidIn(pidFile, host)];
  return candidates.filter((pid) => /^\d{1,10}$/.test(pid) && meets(pid)).map(Number);
}

function pidIn(path: string, host: Host): string {
  const { id, exists, nearest } = locate(path, host, { follow: true });
  const content = exists && nearest.state.type === "file" ? endOf(id, host) : "";
  return content.trim().split(/\s/, 1).join();
}

/** Empty for a process that has just ended, or that is hidden from tend. */
function partOf(pid: string, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "utf8");
  } catch (error) {
    if (["ENOENT", "ESRCH", "EACCES", "EPERM"].includes(systemCodeOf(error) ?? "")) return "";
    throw error;
  }
}

function describe({ name, match, pidFile, user }: Spec): string {
  const parts = [
    name === undefined ? [] : `named ${name}`,
    user === undefined ? [] : `of ${user}`,
    pidFile === undefined ? [] : `with the id in ${pidFile}`,
    match === undefined ? [] : `matching ${match}`,
  ];
  return parts.flat().join(" ");
}
