import { statSync } from "node:fs";

/** The inode of a process's network namespace. Undefined if there is no such process. */
export function namespaceOfProcess(pid: number | "self"): number | undefined {
  return statSync(`/proc/${pid}/ns/net`, { throwIfNoEntry: false })?.ino;
}
