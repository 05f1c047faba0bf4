// Holds on rpm packages, which dnf's versionlock plugin keeps.
import { existsSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import { output } from "./running.ts";

const SETTINGS = "/etc/dnf/plugins/versionlock.conf";
export const LOCK_LIST = "/etc/dnf/plugins/versionlock.list";

/** Each as `name-version`, without an epoch of 0. */
export function readLocks(): Set<string> {
  const lines = (textIfThere(LOCK_LIST) ?? "").matchAll(/^(\w\S*)\.\*\s*$/gm);
  return new Set(Array.from(lines, ([, release = ""]) => release.replace("-0:", "-")));
}

export function requireLocking(): void {
  if (existsSync(SETTINGS)) return;
  throw new Problem({
    code: "NotFound",
    message: "there is no versionlock plugin for dnf to hold packages with",
    remedy: "Install it in an earlier step. Its package is python3-dnf-plugin-versionlock.",
  });
}

/** A lock is on the installed version, so one on an earlier version goes first. */
export async function setLocks(ids: string[], isHeld: boolean, host: Host): Promise<void> {
  const versionlock = ["dnf", "--disablerepo=*", "versionlock"];
  await output([...versionlock, "delete", ...ids], host);
  if (isHeld) await output([...versionlock, "add", ...ids], host);
}
