// When systemd must read its unit files again.
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { namesOnHost } from "../paths/kind.ts";
import { runTool } from "../system/tools.ts";
import { show, systemctl, type Properties } from "./systemctl.ts";
import { LOCAL_FOLDERS, UNIT_FOLDERS } from "./unit-files.ts";

/** Files are stamped by a clock that lags by up to a tick of the kernel. */
const CLOCK_SLACK_MS = 20;

export async function reloadSystemd(host: Host): Promise<void> {
  await runTool(systemctl("daemon-reload"), host);
}

/**
 * `NeedDaemonReload` misses a unit's first drop-in, a new file that hides a package's, and the
 * service behind a timer. So the files are also compared with the time of the last reload.
 */
export async function reloadIfNeeded(unit: Properties, host: Host): Promise<void> {
  if (unit["NeedDaemonReload"] === "yes" || lastEdit() > (await lastLoad(host)) - CLOCK_SLACK_MS) {
    await reloadSystemd(host);
  }
}

/** Zero where systemd is too old to say, which means a reload every time. */
async function lastLoad(host: Host): Promise<number> {
  const names = ["UnitsLoadStartTimestampMonotonic", "UnitsLoadTimestampMonotonic"];
  const times = await show(names, host);
  if (!("UnitsLoadTimestampMonotonic" in times)) return 0;
  const microseconds = Math.max(...Object.values(times).map(Number));
  return Date.now() - (Number(process.hrtime.bigint() / 1000n) - microseconds) / 1000;
}

function lastEdit(): number {
  const inside = (folder: string): string[] => namesOnHost(folder).map((it) => join(folder, it));
  const units = LOCAL_FOLDERS.flatMap(inside);
  const dropIns = units.filter((path) => path.endsWith(".d")).flatMap(inside);
  const changedAt = (path: string): number =>
    lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  return Math.max(...[...UNIT_FOLDERS, ...units, ...dropIns].map(changedAt));
}
