// Finds accounts, wherever the host keeps them, and as a plan's earlier steps would leave them.
import { Problem } from "../../apis/problem.ts";
import type { Host, Overlay, User } from "../../engine/module/index.ts";
import { tryTool } from "../system/tools.ts";
import { GROUPS, isId, localEntries, localEntry, USERS, type Database } from "./database.ts";
import type { GroupState, UserState } from "./database.ts";

export type { User };

export interface Account {
  name: string;
  id: number;
}

export async function findUser(nameOrId: string, host: Host): Promise<User> {
  const local = localAccount("passwd", nameOrId, host);
  const state = local && userOf(local.name, host);
  if (state) {
    const gid = await findId("group", state.group, host);
    return { name: local.name, uid: state.uid, gid, home: state.home };
  }
  const [name = "", , uid, gid, , home = "/"] = await requireOutside("passwd", nameOrId, host);
  return { name, uid: Number(uid), gid: Number(gid), home };
}

/** A number is taken as it is: files may belong to an id that has no name. */
export async function findId(database: Database, nameOrId: string, host: Host): Promise<number> {
  if (isId(nameOrId)) return Number(nameOrId);
  const local = localAccount(database, nameOrId, host);
  return local ? local.id : Number((await requireOutside(database, nameOrId, host))[2]);
}

export function userOf(name: string, host: Host): UserState | null {
  const planned = host.overlay(USERS).get(name);
  return planned === undefined ? USERS.read(name) : planned;
}

export function localAccount(database: Database, key: string, host: Host): Account | undefined {
  if (isId(key)) return localAccounts(database, host).find(({ id }) => id === Number(key));
  const planned = overlayOf(database, host).get(key);
  if (planned !== undefined) return planned ? { name: key, id: idOf(planned) } : undefined;
  const entry = localEntry(database, key);
  return entry && { name: key, id: Number(entry[2]) };
}

/** An account that a plan is unsure of is listed as the host has it. */
export function localAccounts(database: Database, host: Host): Account[] {
  const ids = new Map(localEntries(database).map(([name = "", , id]) => [name, Number(id)]));
  for (const [name, state] of overlayOf(database, host).known()) {
    if (state) ids.set(name, idOf(state));
    else ids.delete(name);
  }
  return Array.from(ids, ([name, id]) => ({ name, id }));
}

/** The local users whose primary group this is. */
export function usersWithGroup(group: Account, host: Host): string[] {
  const planned = host.overlay(USERS).known();
  const onHost = localEntries("passwd")
    .filter(([name = "", , , gid]) => Number(gid) === group.id && !planned.has(name))
    .map(([name = ""]) => name);
  const foreseen = [...planned].filter(([, state]) => state?.group === group.name);
  return [...onHost, ...foreseen.map(([name]) => name)];
}

/** An account of a directory service. Only `getent` knows those, and it costs a process. */
export async function outsideEntry(
  database: Database,
  key: string,
  host: Host,
): Promise<string[] | undefined> {
  if (localEntry(database, key)) return undefined;
  const { rc, stdout } = await tryTool(["getent", "--", database, key], host);
  return rc === 0 ? stdout.trim().split(":") : undefined;
}

export async function requireOutside(
  database: Database,
  key: string,
  host: Host,
): Promise<string[]> {
  const entry = await outsideEntry(database, key, host);
  if (entry) return entry;
  throw new Problem({
    code: "NotFound",
    message: `there is no ${nounOf(database)} "${key}"`,
    remedy: "Create it in an earlier step, or correct the name.",
  });
}

export function notLocal(database: Database, name: string): Problem {
  return new Problem({
    code: "Refused",
    message: `the ${nounOf(database)} "${name}" comes from a directory service, not /etc/${database}`,
    remedy: "Change it in that service.",
  });
}

export function nounOf(database: Database): string {
  return database === "passwd" ? "user" : "group";
}

function overlayOf(database: Database, host: Host): Overlay<UserState | GroupState> {
  return host.overlay<UserState | GroupState>(database === "passwd" ? USERS : GROUPS);
}

function idOf(state: UserState | GroupState): number {
  return "uid" in state ? state.uid : state.gid;
}
