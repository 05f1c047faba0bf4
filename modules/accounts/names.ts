// The names of a file's owner and group, for people to read.
import type { Host } from "../../engine/module/index.ts";
import { GROUPS, localEntry, USERS, type Database } from "./database.ts";
import { localAccount } from "./lookup.ts";

interface Owned {
  uid: number;
  gid: number;
}

const foreseen = new WeakMap<Owned, { owner?: string; group?: string }>();
const justRead = new Map<string, string>();

/** Notes whose a planned file would be, since those accounts may not exist yet. */
export function foreseeNames(state: Owned, host: Host): void {
  if (host.overlay(USERS).isEmpty && host.overlay(GROUPS).isEmpty) return;
  foreseen.set(state, {
    owner: localAccount("passwd", String(state.uid), host)?.name,
    group: localAccount("group", String(state.gid), host)?.name,
  });
}

export function namesOf(state: Owned): { owner: string; group: string } {
  const { owner, group } = foreseen.get(state) ?? {};
  return {
    owner: owner ?? nameOfId("passwd", state.uid),
    group: group ?? nameOfId("group", state.gid),
  };
}

export function nameOfId(database: Database, id: number): string {
  const key = `${database} ${id}`;
  const name = justRead.get(key) ?? localEntry(database, String(id))?.[0] ?? String(id);
  // Only a command changes an account, and the run then waits for it.
  if (justRead.size === 0) setImmediate(() => justRead.clear());
  justRead.set(key, name);
  return name;
}
