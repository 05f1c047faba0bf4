// The host's own accounts, as its files have them.
import { systemCodeOf } from "../../apis/problem.ts";
import { textIfThere } from "../system/text-files.ts";

export type Database = "passwd" | "group";

export interface GroupState {
  gid: number;
}

/** In days, as /etc/shadow counts them. Null is no limit. */
export interface Ageing {
  expires: number | null;
  passwordMinDays: number | null;
  passwordMaxDays: number | null;
  passwordWarnDays: number | null;
}

export interface UserState extends Ageing {
  uid: number;
  /** The primary group's name, or its id if /etc/group does not have it. */
  group: string;
  /** The other groups, sorted. */
  groups: string[];
  comment: string;
  home: string;
  shell: string;
  /** A hash, after a "!" if it is locked. Null if tend may not read it. */
  password: string | null;
}

/** Debian's name for no home, which must never exist. */
export const NO_HOME = "/nonexistent";

export const USERS = { name: "user", read: readUser };
export const GROUPS = { name: "group", read: readGroup };

export function isId(text: string): boolean {
  return /^\d+$/.test(text) && Number(text) < 2 ** 32 - 1;
}

/** Each line's fields. `mentioning` spares splitting the lines that cannot matter. */
export function localEntries(database: Database | "shadow", mentioning = ""): string[][] {
  return (textIfThere(`/etc/${database}`) ?? "")
    .split("\n")
    .filter((line) => line.includes(mentioning) && !/^[#+-]/.test(line))
    .map((line) => line.split(":"))
    .filter((entry) => entry.length > 2);
}

export function localEntry(database: Database | "shadow", key: string): string[] | undefined {
  const column = isId(key) ? 2 : 0;
  return localEntries(database, key).find((entry) => entry[column] === key);
}

export function membersOf(group: string[] | undefined): string[] {
  return group?.[3]?.split(",").filter((name) => name !== "") ?? [];
}

function readGroup(name: string): GroupState | null {
  const entry = localEntry("group", name);
  return entry ? { gid: Number(entry[2]) } : null;
}

function readUser(name: string): UserState | null {
  const entry = localEntry("passwd", name);
  if (!entry) return null;
  const [, , uid, gid = "", comment = "", home = "", shell = ""] = entry;
  const [, password = null, , min, max, warn, , expires] = shadowOf(entry);
  const groups = localEntries("group", name).filter((group) => membersOf(group).includes(name));
  return {
    uid: Number(uid),
    group: localEntry("group", gid)?.[0] ?? gid,
    groups: [...new Set(groups.map(([group = ""]) => group))].sort(),
    comment,
    home,
    shell,
    password,
    expires: daysOf(expires),
    passwordMinDays: daysOf(min),
    passwordMaxDays: daysOf(max),
    passwordWarnDays: daysOf(warn),
  };
}

function shadowOf([name = "", password = ""]: string[]): string[] {
  try {
    return localEntry("shadow", name) ?? [name, password];
  } catch (error) {
    if (systemCodeOf(error) === "EACCES") return [];
    throw error;
  }
}

export function daysOf(field: string | undefined): number | null {
  return field !== undefined && /^\d+$/.test(field) ? Number(field) : null;
}
