// When a manager's lists are too old to go by, and fetching them anew.
import { statSync, utimesSync } from "node:fs";
import { join } from "node:path";
import type { Host } from "../../engine/module/index.ts";
import { namesOnHost, PATH } from "../paths/kind.ts";
import type { Lists, Manager } from "./model.ts";

export const HOUR_MS = 3_600_000;

function modifiedAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** Says why the lists may not even be those of the host's repositories. */
export function whyUnfit({ folder, content, sources }: Lists, host: Host): string | undefined {
  const isSource = (path: string): boolean => sources.some((it) => `${path}/`.startsWith(`${it}/`));
  if (host.overlay(PATH).ids().some(isSource)) return "an earlier step changes the repositories";
  if (!namesOnHost(folder).some((name) => content.test(name)))
    return "the host has no package lists";

  // Unlike the time of modification, this is not kept when a file is copied or unpacked.
  const changedAt = (path: string): number =>
    statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0;
  const files = sources.flatMap((it) => [it, ...namesOnHost(it).map((name) => join(it, name))]);
  const isEdited = Math.max(...files.map(changedAt)) > modifiedAt(folder);
  return isEdited ? "the repositories have changed since their lists were fetched" : undefined;
}

export function whyOld({ folder }: Lists, cacheAgeMs: number): string | undefined {
  const isOld = Date.now() - modifiedAt(folder) >= cacheAgeMs;
  return isOld ? 'the package lists are older than "cacheAge"' : undefined;
}

/** The folder is stamped here, as a refresh that finds no news may not, and one that fails may. */
export async function refreshLists(manager: Manager, host: Host): Promise<void> {
  const { folder } = manager.lists;
  let stamp = modifiedAt(folder);
  try {
    await manager.refresh(host);
    stamp = Date.now();
  } finally {
    if (modifiedAt(folder) !== 0 && process.geteuid?.() === 0) {
      utimesSync(folder, stamp / 1000, stamp / 1000);
    }
  }
}
