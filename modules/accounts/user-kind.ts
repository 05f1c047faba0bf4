import { Problem } from "../../apis/problem.ts";
import type { Change, ChangeView, ResourceKind } from "../../engine/module/index.ts";
import { USERS, type UserState } from "./database.ts";
import { dateOf } from "./policy.ts";
import { objectIfBusy } from "./processes.ts";
import { writeUser, type UserOptions } from "./user-write.ts";

export type UserWish =
  | { type: "absence" }
  | { type: "existence"; initial: UserState }
  | { type: "fields"; fields: Partial<UserState> }
  | { type: "membership"; group: string }
  | { type: "no other groups"; groups: string[] }
  | { type: "password"; hash: string }
  | { type: "lock"; isLocked: boolean };

export const USER: ResourceKind<UserState, UserOptions> = {
  ...USERS,
  write: writeUser,
  view,
  watched: () => ["/etc/passwd", "/etc/shadow", "/etc/group"],
  undo: {
    merge,
    objection: ({ before, after }) => (before && !after ? objectIfBusy(before.uid) : undefined),
  },
};

export function wantUser(wish: UserWish, current: UserState | null): UserState | null {
  if (wish.type === "existence") return current ?? wish.initial;
  if (wish.type === "absence" || !current) return null;
  switch (wish.type) {
    case "fields":
      return { ...current, ...wish.fields };
    case "membership":
      return { ...current, groups: [...new Set([...current.groups, wish.group])].sort() };
    case "no other groups":
      return { ...current, groups: current.groups.filter((name) => wish.groups.includes(name)) };
    case "password":
      return { ...current, password: withHash(passwordOf(current), wish.hash) };
    case "lock":
      return { ...current, password: withLock(passwordOf(current), wish.isLocked) };
  }
}

function passwordOf({ password }: UserState): string {
  if (password !== null) return password;
  throw new Problem({
    code: "Denied",
    message: "this user may not read /etc/shadow",
    remedy: "Run tend as root.",
  });
}

function hashIn(password: string): string {
  return password.replace(/^!+/, "");
}

/** A password that someone locked stays locked. A bare "!" only says that there was none. */
function withHash(password: string, hash: string): string {
  if (hashIn(password) === hash) return password;
  return /^!+\$/.test(password) ? withLock(hash, true) : hash;
}

/** Unlocking a bare "!" would let anyone in without a password. */
function withLock(password: string, isLocked: boolean): string {
  if (!isLocked) return hashIn(password) || password;
  return password.startsWith("!") ? password : `!${password}`;
}

/** Each field, and each membership, is taken back by itself. */
function merge(
  { before, after }: Change<UserState>,
  current: UserState | null,
): UserState | null | undefined {
  // Another uid under the same name is another account.
  if (!before) return !current || current.uid === after?.uid ? null : undefined;
  if (!after) return current ? undefined : before;
  if (!current) return undefined;

  const added = without(after.groups, before.groups);
  const groups = [...without(current.groups, added), ...without(before.groups, after.groups)];
  const merged = { ...current, groups: [...new Set(groups)].sort() };
  for (const field of Object.keys(before) as (keyof UserState)[]) {
    if (field === "groups" || before[field] === after[field]) continue;
    if (current[field] !== after[field] && current[field] !== before[field]) return undefined;
    Object.assign(merged, { [field]: before[field] });
  }
  return merged;
}

function without(names: string[], others: string[]): string[] {
  return names.filter((name) => !others.includes(name));
}

function view({ id, before, after }: Change<UserState>): ChangeView {
  if (!after) return { lines: [`remove user ${id}`] };
  const next = propertiesOf(after);
  if (!before) {
    // A package that a plan does not install may take the id first, so none is promised.
    const details = [...next].filter(([name, value]) => name !== "uid" && value !== "none");
    return { lines: [`new user ${id} (${details.map((it) => it.join(" ")).join(", ")})`] };
  }
  const old = propertiesOf(before);
  if (old.get("password") === next.get("password") && before.password !== after.password) {
    next.set("password", "another");
  }
  const changed = [...next].filter(([name, value]) => old.get(name) !== value);
  return {
    lines: changed.map(([name, value]) => `${name} of ${id}: ${old.get(name) ?? ""} -> ${value}`),
  };
}

function propertiesOf(state: UserState): Map<string, string> {
  const { uid, group, groups, comment, home, shell, password, expires } = state;
  const properties = {
    uid,
    group,
    groups: groups.join(","),
    comment,
    home,
    shell,
    password: describePassword(password ?? "!"),
    expires: expires === null ? null : dateOf(expires),
    passwordMinDays: state.passwordMinDays,
    passwordMaxDays: state.passwordMaxDays,
    passwordWarnDays: state.passwordWarnDays,
  };
  return new Map(
    Object.entries(properties).map(([name, value]) => [name, String(value ?? "") || "none"]),
  );
}

function describePassword(password: string): string {
  if (password === "") return "empty";
  if (/^[!*]+$/.test(password)) return password === "!" ? "none" : `disabled (${password})`;
  return password.startsWith("!") ? "locked" : "set";
}
