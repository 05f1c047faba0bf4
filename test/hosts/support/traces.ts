import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Cgroup } from "../../../cli/dev/host/cgroup.ts";
import { readOrEmpty } from "../../../cli/dev/processes.ts";

/** Everything on the machine that an isolated cluster of n1 to n3 in this folder could leave. */
export function tracesOf(folder: string) {
  const records = ["n1", "n2", "n3"]
    .flatMap((node) => [`${node}/host.cgroup`, `${node}/keeper.cgroup`])
    .concat("network/network.cgroup");
  const names = records.map((path) => new Cgroup(join(folder, "throwaway-hosts", path)).name);
  const isOurs = (text: string) => [folder, ...names].some((name) => text.includes(name));

  const pids = readdirSync("/proc").filter((name) => /^\d+$/.test(name));
  const about = (pid: string, file: string) => readOrEmpty(`/proc/${pid}/${file}`);
  const running = pids.filter((pid) => about(pid, "cmdline") !== "");
  // Other tests' cgroups come and go meanwhile, which makes find complain.
  const search = "find /sys/fs/cgroup -type d -name 'tend-*' -prune 2> /dev/null || true";
  return {
    files: existsSync(folder) ? readdirSync(folder) : [],
    processes: running.filter((pid) => isOurs(about(pid, "cmdline") + about(pid, "cgroup"))),
    cgroups: execFileSync("sh", ["-c", search], { encoding: "utf8" }).split("\n").filter(isOurs),
    mounts: readOrEmpty("/proc/self/mountinfo").split("\n").filter(isOurs),
    interfaces: readdirSync("/sys/class/net").filter((name) => /^(switch|uplink|n\d)$/.test(name)),
  };
}

export const NO_TRACES = { files: [], processes: [], cgroups: [], mounts: [], interfaces: [] };
