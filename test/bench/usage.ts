// What a running process has used, as Linux counts it.
import { readFileSync } from "node:fs";
import { join } from "node:path";

const MS_PER_TICK = 10;

/** Of all its threads, also those that have ended, and not of its children. */
export function processorMs(pid: number) {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const [user, system] = stat.slice(stat.lastIndexOf(")")).split(" ").slice(12, 14);
  return (Number(user) + Number(system)) * MS_PER_TICK;
}

/** The resident set, and the part of it that is not a file's, such as Node's own program. */
export function mebibytes(pid: number) {
  const status = readFileSync(`/proc/${pid}/status`, "utf8");
  const read = (field: string) => Number(new RegExp(`${field}:\\s+(\\d+)`).exec(status)![1]) / 1024;
  return { resident: read("VmRSS"), own: read("RssAnon") };
}

/** The process id in a file in the data folder of a node of `withCluster`. */
export function pidOf(folder: string, node: string, file = "daemon.pid") {
  return Number(readFileSync(join(folder, "cluster", "nodes", node, file), "utf8"));
}
