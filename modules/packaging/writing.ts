// Takes packages from any state to any other, in one transaction.
import { hasCode, Problem } from "../../apis/problem.ts";
import type { Change, Host } from "../../engine/module/index.ts";
import { refreshLists } from "./lists.ts";
import { chooseManager } from "./managers.ts";
import type { Database, Manager, Manner, PackageState, Transaction } from "./model.ts";

export interface WriteOptions extends Manner {
  recommends?: boolean;
  /** The packages for which no other version will do. */
  pinned?: string[];
  /** By package, the file on the host that holds it. */
  files?: Record<string, { path: string; version: string }>;
  /** Only a step that asks for a removal may take dependents with it. Taking back never does. */
  removesDependents?: boolean;
}

export function transactionOf(changes: Change<PackageState>[], options: WriteOptions): Transaction {
  const moved = changes.filter(({ before, after }) => {
    return before?.version !== after?.version || (before?.isBroken && !after?.isBroken);
  });
  const install = moved.flatMap(({ id, before, after }) => {
    if (!after) return [];
    const file = options.files?.[id];
    const { version } = after;
    return [{ id, version, from: before, file: file?.version === version ? file.path : undefined }];
  });
  const remove = idsOf(moved.filter(({ after }) => !after));
  const movesHeld = moved.some(({ before }) => before?.isHeld);
  return { install, remove, movesHeld, recommends: options.recommends };
}

export async function writePackages(
  database: Database,
  changes: Change<PackageState>[],
  host: Host,
  options: WriteOptions,
): Promise<void> {
  const released = changes.filter(({ before, after }) => before?.isHeld && !after?.isHeld);
  if (released.length > 0) await database.hold(idsOf(released), false, host);

  const transaction = transactionOf(changes, options);
  if (transaction.remove.length > 0 && !options.removesDependents) {
    await database.removeAlone(transaction.remove.splice(0), host);
  }
  if (transaction.install.length + transaction.remove.length > 0) {
    await commit(chooseManager(options, database), transaction, host, options);
  }

  // Installing a version of a held package ends its hold.
  const states = await database.read(idsOf(changes), host);
  const held = changes.filter(({ after }, index) => after?.isHeld && !states[index]?.isHeld);
  if (held.length > 0) await database.hold(idsOf(held), true, host);
}

function idsOf(items: { id: string }[]): string[] {
  return items.map(({ id }) => id);
}

async function commit(
  manager: Manager,
  transaction: Transaction,
  host: Host,
  options: WriteOptions,
): Promise<void> {
  try {
    await manager.commit(transaction, host);
  } catch (error) {
    if (!hasCode(error, "Expired") || transaction.install.length === 0) throw error;
    await refreshLists(manager, host).catch((failure: unknown) => {
      // The repository that failed may not be the one that is needed.
      if (!hasCode(failure, "StepFailed")) throw failure;
    });
    await replaceWithdrawn(manager, transaction, host, options);
    await manager.commit(transaction, host);
  }
  await verify(manager, transaction, host);
}

/** Repositories drop a version when they get the next, perhaps long before a repair asks for it. */
async function replaceWithdrawn(
  manager: Manager,
  { install }: Transaction,
  host: Host,
  { pinned = [] }: WriteOptions,
): Promise<void> {
  const { compare } = manager.database;
  const offers = await manager.offers(idsOf(install), host);
  for (const [index, release] of install.entries()) {
    const { id, version, from, file } = release;
    const { versions = [], candidate } = offers[index] ?? {};
    if (file !== undefined || versions.includes(version) || pinned.includes(id)) continue;
    const isDowngrade = from && compare(version, from.version) < 0;
    if (isDowngrade || candidate === undefined || compare(candidate, version) < 0) continue;
    host.note(`${id} ${version} is no longer offered, so ${candidate} takes its place`);
    release.version = candidate;
  }
}

/** A manager may succeed without doing all that it was asked. */
async function verify(
  manager: Manager,
  { install, remove }: Transaction,
  host: Host,
): Promise<void> {
  const ids = [...idsOf(install), ...remove];
  const states = await manager.database.read(ids, host);
  const unmet = ids.filter((_, index) => {
    return states[index]?.version !== install[index]?.version || states[index]?.isBroken;
  });
  if (unmet.length === 0) return;
  throw new Problem({
    code: "StepFailed",
    message: `${manager.name} reported success, but did not do as asked with ${unmet.join(", ")}`,
    remedy: "Try it by hand on the host, to see what stands in the way.",
  });
}
