// How package tools are run: never asking a question, and waiting for each other.
import { Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Host, ProcessResult } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import { failureOfTool, tryTool } from "../system/tools.ts";
import type { Manner } from "./model.ts";

const RETRY_MS = 500;

const ENVIRONMENT = {
  DEBIAN_FRONTEND: "noninteractive",
  APT_LISTBUGS_FRONTEND: "none",
  APT_LISTCHANGES_FRONTEND: "none",
  UCF_FORCE_CONFFOLD: "1",
  // Restarts are for the TaskBook to ask for.
  NEEDRESTART_MODE: "l",
};

/** How apt, dpkg and dnf say that they could not begin, and who is in the way. */
const LOCKED =
  /Could not get lock.*|dpkg: error: .*locked by another process.*|already locked by.*/;
const HOLDER = /(?:process|pid|by) (\d+)/;

/**
 * Leaves the exit status for the caller to judge. The tool itself is the only test of a lock that
 * cannot be overtaken, so it is tried until it gets one.
 */
export async function attempt(
  argv: string[],
  host: Host,
  { startServices = true }: Manner = {},
): Promise<ProcessResult> {
  // Unlike a policy-rc.d, this leaves nothing behind if tend is killed.
  const env = startServices ? ENVIRONMENT : { ...ENVIRONMENT, SYSTEMD_OFFLINE: "1" };
  for (;;) {
    const startedAt = performance.now();
    const result = await tryTool(argv, host, { env });
    const complaint = result.rc === 0 ? undefined : LOCKED.exec(result.stderr + result.stdout)?.[0];
    if (complaint === undefined) return result;

    const lock = /\/\S*[^\s.]/.exec(complaint)?.[0] ?? "the package lock";
    const holder = describeHolder(HOLDER.exec(complaint)?.[1]);
    host.showProgress(`waiting for ${holder}, which holds ${lock}`);
    host.note(`waited for ${holder}, which held ${lock}`);
    // A try that the deadline cut short could not say who was in the way.
    const nextEndsIn = RETRY_MS + Math.max(RETRY_MS, 2 * (performance.now() - startedAt));
    if (performance.now() + nextEndsIn > host.deadline) {
      throw new Problem({
        code: "Timeout",
        message: `${holder} still holds ${lock} at the step's time limit`,
        remedy: 'Let it finish, or raise the step\'s "timeout". Do not delete the lock.',
      });
    }
    await pause(RETRY_MS, host.signal);
  }
}

function describeHolder(pid: string | undefined): string {
  if (pid === undefined) return "another process";
  const name = textIfThere(`/proc/${pid}/comm`)?.trim();
  return name === undefined ? `process ${pid}` : `process ${pid} (${name})`;
}

/** What a tool prints. It must succeed. */
export async function output(argv: string[], host: Host): Promise<string> {
  const result = await attempt(argv, host);
  if (result.rc !== 0) throw toolFailure(argv[0] ?? "", result);
  return result.stdout;
}

/**
 * These tools give the cause on one stream and the verdict on the other. `outdated` matches a
 * failure that fresh lists may cure.
 */
export function toolFailure(tool: string, result: ProcessResult, outdated?: RegExp): Problem {
  const stderr = withoutCredentials(`${result.stdout}${result.stderr}`.replaceAll("\r\n", "\n"));
  const problem = failureOfTool(tool, { ...result, stdout: "", stderr });
  return new Problem(outdated?.test(stderr) ? { ...problem, code: "Expired" } : problem);
}

function withoutCredentials(text: string): string {
  return text.replace(/:\/\/[^\s/@]+@/g, "://");
}
