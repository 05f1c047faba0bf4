// What the host's shadow tools would give a new account. tend decides first, so a plan can tell.
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { textIfThere } from "../system/text-files.ts";
import { daysOf, type Ageing, type Database } from "./database.ts";
import { localAccount, localAccounts, nounOf, outsideEntry } from "./lookup.ts";

const DAY_MS = 24 * 60 * 60 * 1000;
/** Each costs a process. */
const MOST_CANDIDATES = 100;

export interface Policy {
  shell: string;
  homes: string;
  homeMode: number;
  skeleton: string;
  /** The primary group of new users, on a host that does not give each its own. */
  sharedGroup: string | undefined;
  defaultGroup: string;
  ageing: Ageing;
}

export function readPolicy(): Policy {
  const [login, useradd] = [settingsOf("login.defs"), settingsOf("default/useradd")];
  const octal = (name: string): number | undefined => {
    const digits = login.get(name) ?? "";
    return /^[0-7]+$/.test(digits) ? parseInt(digits, 8) : undefined;
  };
  const hasOwnGroups = login.get("USERGROUPS_ENAB")?.toLowerCase() === "yes";
  const defaultGroup = useradd.get("GROUP") ?? "100";
  return {
    shell: useradd.get("SHELL") ?? "/bin/sh",
    homes: useradd.get("HOME") ?? "/home",
    homeMode: octal("HOME_MODE") ?? 0o777 & ~(octal("UMASK") ?? 0o022),
    skeleton: useradd.get("SKEL") ?? "/etc/skel",
    sharedGroup: hasOwnGroups ? undefined : defaultGroup,
    defaultGroup,
    ageing: {
      expires: dayOf(useradd.get("EXPIRE") ?? "") ?? null,
      passwordMinDays: daysOf(login.get("PASS_MIN_DAYS")),
      passwordMaxDays: daysOf(login.get("PASS_MAX_DAYS")),
      passwordWarnDays: daysOf(login.get("PASS_WARN_AGE")),
    },
  };
}

/** The number of a day such as 2030-01-31, counted from 1970. */
export function dayOf(date: string): number | undefined {
  const day = /^\d{4}-\d\d-\d\d$/.test(date) ? Date.parse(date) / DAY_MS : NaN;
  return day > 0 && dateOf(day) === date ? day : undefined;
}

export function dateOf(day: number): string {
  return new Date(day * DAY_MS).toJSON().slice(0, 10);
}

export function isSystemUid(uid: number): boolean {
  return uid < rangeOf("passwd", false).first;
}

/**
 * Ordinary ids go up from the highest in use, and system ids down from the lowest, so that the
 * files of a removed account seldom pass to a new one.
 */
export async function freeId(
  database: Database,
  { isSystem, preferred }: { isSystem: boolean; preferred?: number },
  host: Host,
): Promise<number> {
  const used = new Set(localAccounts(database, host).map(({ id }) => id));
  const { first, last } = rangeOf(database, isSystem);
  const [size, step] = [last - first + 1, isSystem ? -1 : 1];
  const inRange = [...used].filter((id) => id >= first && id <= last).sort((a, b) => a - b);
  const start = isSystem ? (inRange[0] ?? last + 1) : (inRange.at(-1) ?? first - 1);

  const candidates = preferred === undefined || used.has(preferred) ? [] : [preferred];
  for (let turn = 1; turn <= size && candidates.length < MOST_CANDIDATES; turn += 1) {
    const id = first + ((start + step * turn - first + size) % size);
    if (!used.has(id)) candidates.push(id);
  }
  for (const id of candidates) if (!(await outsideEntry(database, String(id), host))) return id;
  throw new Problem({
    code: "Environment",
    message: `found no free ${nounOf(database)} id from ${first} to ${last}`,
    remedy: "Give the step an id, or widen the range in /etc/login.defs.",
  });
}

export function refuseTakenId(database: Database, name: string, id: number, host: Host): void {
  const holder = localAccount(database, String(id), host);
  if (!holder || localAccount(database, name, host)?.id === id) return;
  throw new Problem({
    code: "Conflict",
    message: `"${name}" cannot have the id ${id}, which the ${nounOf(database)} "${holder.name}" has`,
    remedy: "Choose another id. If the step names none, apply its TaskBook again to get a new one.",
  });
}

function rangeOf(database: Database, isSystem: boolean): { first: number; last: number } {
  const login = settingsOf("login.defs");
  const kind = database === "passwd" ? "UID" : "GID";
  const bound = (name: string, otherwise: number): number => Number(login.get(name)) || otherwise;
  const first = bound(`${kind}_MIN`, 1000);
  return isSystem
    ? { first: bound(`SYS_${kind}_MIN`, 101), last: bound(`SYS_${kind}_MAX`, first - 1) }
    : { first, last: bound(`${kind}_MAX`, 60_000) };
}

function settingsOf(file: string): Map<string, string> {
  const text = textIfThere(`/etc/${file}`) ?? textIfThere(`/usr/etc/${file}`) ?? "";
  const settings = text.matchAll(/^[ \t]*(\w+)[ \t=]+"?([^\s"]+)/gm);
  return new Map(Array.from(settings, ([, name = "", value = ""]) => [name, value]));
}
