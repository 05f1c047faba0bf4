// Runs a program as an ordinary process of the host.
import {
  becoming,
  endMarked,
  joinWords,
  MARK,
  quote,
  type Host,
} from "../../engine/module/index.ts";
import { findUser } from "../accounts/lookup.ts";
import { runningPid, type Berth, type Launch } from "./berth.ts";
import { commandLineOf, type Runner } from "./runner.ts";
import type { Settings } from "./settings.ts";
import { helpersMark, PID_FILE } from "./supervisor.ts";

const INHERITED = ["PATH", "HOME", "LANG", "TZ"];
/** The last word of each command line that the process has on its way to being the program. */
const STARTING = "tend-starting";

export const PLAIN_PROCESS: Runner<Settings> = {
  name: "process",

  async prepare({ user }, host) {
    if (user !== null) await findUser(user, host);
  },

  commandFor,
  hasBegun: (pid) => (commandLineOf(pid).at(-1) ?? STARTING) !== STARTING,

  stop(_berth, launch, graceMs) {
    const family = { mark: launch.mark, first: runningPid(launch), helpers: helpersMark(launch) };
    return endMarked(family, graceMs);
  },
};

/** The environment comes on standard input: it is on no command line, and steers nothing of root's. */
async function commandFor(berth: Berth, { settings, mark }: Launch, host: Host): Promise<string[]> {
  const user = settings.user === null ? undefined : await findUser(settings.user, host);
  const environment = {
    ...Object.fromEntries(INHERITED.map((name) => [name, process.env[name]])),
    ...(user && { HOME: user.home, USER: user.name, LOGNAME: user.name }),
    ...Object.fromEntries(settings.env),
    [MARK]: mark,
  };
  const exports = Object.entries<string | undefined>(environment).flatMap(([name, value]) =>
    value === undefined ? [] : `export ${name}=${quote(value)}`,
  );
  const script = [
    `cd ${quote(settings.cwd ?? "/")} || exit 126`,
    "unset OLDPWD",
    ...exports,
    `exec ${joinWords(settings.command)} < /dev/null`,
  ];
  berth.put("begin", `${script.join("\n")}\n`);

  const isOther = user !== undefined && user.uid !== process.geteuid?.();
  return [
    ...["/bin/sh", "-c", `echo $$ > ${PID_FILE}; exec "$@" < begin`, "sh"],
    ...["env", "-i", ...(isOther ? becoming(user.uid, user.gid) : [])],
    ...["/bin/sh", "-s", STARTING],
  ];
}
