// When a manager's lists are too old to go by, and fetching them anew.
import { existsSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { namesOnHost, PATH } from "../paths/kind.ts";
import type { Lists, Manager } from "./model.ts";

export const HOUR_MS = 3_600_000;

function timeOf(path: string, which: "mtimeMs" | "ctimeMs" = "mtimeMs"): number {
  return statSync(path, { throwIfNoEntry: false })?.[which] ?? 0;
}

function fetchedFiles({ folder, content }: Lists): string[] {
  return namesOnHost(folder).flatMap((name) => (content.test(name) ? join(folder, name) : []));
}

function refreshedAt(lists: Lists): number {
  const { folder, stamp = folder } = lists;
  if (existsSync(stamp)) return timeOf(stamp);
  const times = fetchedFiles(lists).map((file) => timeOf(file));
  return times.length > 0 ? Math.min(...times) : 0;
}

/** Says why the lists may not even be those of the host's repositories. */
export function whyUnfit(lists: Lists, host: Host): string | undefined {
  const { sources } = lists;
  const isSource = (path: string): boolean => sources.some((it) => `${path}/`.startsWith(`${it}/`));
  if (host.overlay(PATH).ids().some(isSource)) return "an earlier step changes the repositories";
  if (fetchedFiles(lists).length === 0) return "the host has no package lists";
  const lacking = lists.needed?.find((name) => !existsSync(join(lists.folder, name)));
  if (lacking !== undefined) return `the package lists lack ${lacking}`;

  const files = sources.flatMap((it) => [it, ...namesOnHost(it).map((name) => join(it, name))]);
  // Unlike the time of modification, this is not kept when a file is copied or unpacked.
  const isEdited = files.some((file) => timeOf(file, "ctimeMs") > refreshedAt(lists));
  return isEdited ? "the repositories have changed since their lists were fetched" : undefined;
}

export function whyOld(lists: Lists, cacheAgeMs: number): string | undefined {
  const isOld = Date.now() - refreshedAt(lists) >= cacheAgeMs;
  return isOld ? 'the package lists are older than "cacheAge"' : undefined;
}

/** They are stamped here, as a refresh that finds no news may not, and one that fails may. */
export async function refreshLists(manager: Manager, host: Host): Promise<void> {
  const { folder, stamp = folder } = manager.lists;
  let time = refreshedAt(manager.lists);
  try {
    await manager.refresh(host);
    time = Date.now();
  } finally {
    if (existsSync(folder) && process.geteuid?.() === 0) {
      if (!existsSync(stamp)) writeFileSync(stamp, "");
      utimesSync(stamp, time / 1000, time / 1000);
    }
  }
}
