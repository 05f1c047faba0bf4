import { readdirSync, readFileSync } from "node:fs";
import { Problem, systemCodeOf } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Log } from "../../log.ts";

const EXIT_TIMEOUT_MS = 10_000;

/**
 * Ends a member that outlived its daemon and still holds the ports and the data. Process ids are
 * reused, so it must also have been started with the flag that names this member's data.
 */
export async function endOrphan(pidFile: string, dataFlag: string, log: Log): Promise<void> {
  const pid = Number(unlessGone(() => readFileSync(pidFile, "utf8")));
  if (!Number.isInteger(pid) || pid <= 1) return;
  const commandLine = unlessGone(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"));
  if (!commandLine?.split("\0").includes(dataFlag)) return;

  log.warn({ orphan: pid }, "ending the etcd that an earlier daemon left running");
  // etcd has on disk all that it acknowledged, and a frozen one heeds no other signal.
  unlessGone(() => process.kill(pid, "SIGKILL"));

  const deadline = performance.now() + EXIT_TIMEOUT_MS;
  while (isRunning(pid)) {
    if (performance.now() > deadline) {
      throw new Problem({
        code: "Environment",
        message: `the etcd of an earlier daemon, process ${pid}, does not end`,
        remedy: "Check the disk that holds its data, then start the daemon again.",
      });
    }
    await pause(20);
  }
}

/** Its ports are free once every thread has ended, though nobody may ever reap it. */
function isRunning(pid: number): boolean {
  const threads = unlessGone(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  const status = unlessGone(() => readFileSync(`/proc/${pid}/status`, "utf8"));
  return status !== undefined && (threads.length > 1 || !/^State:\s+Z/m.test(status));
}

function unlessGone<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch (error) {
    if (["ENOENT", "ESRCH"].includes(systemCodeOf(error) ?? "")) return undefined;
    throw error;
  }
}
