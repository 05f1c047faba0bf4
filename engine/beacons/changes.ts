// Tells what others have done to a watched path from what tend has put right.
import { join, relative } from "node:path";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Mend, Snapshot } from "./findings.ts";

export interface PathChange {
  /** From the watched path, which is itself `""`. */
  name: string;
  change: "created" | "modified" | "removed";
}

/**
 * A mend's own effect is no change. What it found is one, if that was not known: so tampering is
 * told of even when it was repaired before anyone looked.
 */
export function compare(
  baseline: Snapshot,
  snapshot: Snapshot,
  mends: readonly Mend[],
  root: string,
): { changes: PathChange[]; isSame: boolean } {
  const known = new Map<string, string | undefined>(Object.entries(baseline));
  const now = new Map(Object.entries(snapshot));
  const isSame = known.size === now.size && [...now].every(([name, it]) => known.get(name) === it);
  const changes = new Map<string, PathChange["change"]>();
  const note = (name: string, found: string | undefined): void => {
    const expected = known.get(name);
    if (found === expected) return;
    if (expected === undefined) changes.set(name, "created");
    else changes.set(name, found === undefined ? "removed" : "modified");
  };

  for (const { path, before, after } of mends.filter(({ path }) => isWithin(path, root))) {
    note(relative(root, path), before);
    known.set(relative(root, path), after);
  }
  for (const name of new Set([...known.keys(), ...now.keys()])) note(name, now.get(name));
  return { changes: Array.from(changes, ([name, change]) => ({ name, change })), isSame };
}

export function isWithin(path: string, root: string): boolean {
  return path === root || path.startsWith(join(root, "/"));
}

/** What `when` reads. */
export function resultOfChanges(path: string, snapshot: Snapshot, changes: PathChange[]): ValueMap {
  return mapFromPlain({
    path,
    exists: Object.hasOwn(snapshot, ""),
    count: changes.length,
    changes: changes.map(({ name, change }) => ({ path: join(path, name), change })),
  });
}

export function summaryOfChanges(path: string, [first, ...others]: PathChange[]): string {
  const more = others.length > 0 ? `, with ${others.length} more` : "";
  return `${join(path, first?.name ?? "")} was ${first?.change ?? "modified"}${more}`;
}
