// The shell script that stays with a program, to keep its log and say how it ended.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { MiB } from "../../apis/limits.ts";
import { joinWords, MARK, quote, withCoveredDescriptors } from "../../engine/module/index.ts";
import { plainEnvironment } from "../system/tool-path.ts";
import type { Berth, Launch } from "./berth.ts";
import { outputFiles } from "./output.ts";

/** In the berth. The command writes the first, and the supervisor the second, last of all. */
export const [PID_FILE, STATUS_FILE] = ["pid", "status"];

const LOG_BYTES = 4 * MiB;
/** The log's size is looked at after so many reads, each of at most so many bytes. */
const [READS, READ_BYTES] = [256, 4096];

/**
 * dd is the one standard program that passes on each read at once, and stops after a number of them.
 * What cannot be written is dropped, so that a full disk neither stalls the program nor ends it.
 */
const SCRIPT = `
copy() { LC_ALL=C exec dd bs=${READ_BYTES} count=${READS}; }
keep_log() {
  trap '' HUP TERM
  while :; do
    [ "$(wc -c < "$log")" -gt ${LOG_BYTES - READS * READ_BYTES} ] && mv -f "$log" "$older"
    report=$(copy 2>&1 >> "$log") || report=$(copy 2>&1 > /dev/null)
    case $report in "0+0 "* | "") return ;; esac
  done
}

umask 077
mkfifo output || exit
keep_log < output &
keeper=$!
trap : HUP INT TERM
(umask 022; exec "$@" > output 2>&1)
status=$?

# What the program has left running may keep the pipe open for good.
tries=50
while [ $((tries -= 1)) -gt 0 ] && kill -0 $keeper; do sleep 0.01; done
[ -z "$(tail -c 1 "$log")" ] || echo >> "$log"
if [ $status -gt 128 ] && signal=$(kill -l $status); then
  echo "tend: was killed by SIG$signal"
else
  echo "tend: exited with status $status"
fi >> "$log"
echo $status > ${STATUS_FILE}
`;

export function helpersMark({ mark }: Launch): string {
  return `${mark}-helper`;
}

export function hasSystemd(): boolean {
  return process.geteuid?.() === 0 && existsSync("/run/systemd/system");
}

/** Runs a command in the berth, apart from tend. The function returned says if all is over. */
export async function supervise(
  berth: Berth,
  launch: Launch,
  argv: string[],
): Promise<() => boolean> {
  const { log } = launch.settings;
  const [older = ""] = outputFiles(log);
  mkdirSync(dirname(log), { recursive: true });
  closeSync(openSync(log, "a", 0o600));
  const head = `log=${quote(log)}\nolder=${quote(older)}\nset -- ${joinWords(argv)}\n`;
  const script = berth.put("supervise", head + SCRIPT);

  const [program, ...words] = [...ownScope(berth, launch), "/bin/sh", script];
  const env = { ...plainEnvironment(), [MARK]: helpersMark(launch) };
  const child = withCoveredDescriptors([], (stdio) =>
    spawn(program, words, { cwd: berth.folder, env, detached: true, stdio }),
  );
  child.unref();
  await once(child, "spawn");
  return () => child.exitCode !== null || child.signalCode !== null;
}

/** Outside the unit that tend runs in, whose stop or limits would be the program's too. */
function ownScope({ title, uniqueName }: Berth, { mark }: Launch): string[] {
  if (!hasSystemd()) return [];
  const unit = [`--unit=${uniqueName}-${mark.slice(0, 8)}`, `--description=tend: ${title}`];
  return ["systemd-run", "--scope", "--quiet", "--collect", ...unit, "--"];
}
