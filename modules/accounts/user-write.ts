// Changes a user with the shadow tools, which hold the locks and tell the caches.
import type { Change, Host } from "../../engine/module/index.ts";
import { runTool } from "../system/tools.ts";
import { GROUPS, USERS, type UserState } from "./database.ts";
import { isSystemUid, refuseTakenId } from "./policy.ts";

type Options = Partial<Record<keyof UserState, string>>;

const IDENTITY: Options = {
  uid: "--uid",
  group: "--gid",
  groups: "--groups",
  comment: "--comment",
  home: "-d",
  shell: "--shell",
};

const AGEING: Options = {
  expires: "--expiredate",
  passwordMinDays: "--mindays",
  passwordMaxDays: "--maxdays",
  passwordWarnDays: "--warndays",
};

export interface UserOptions {
  movesHome?: boolean;
  isForced?: boolean;
}

export async function writeUser(
  change: Change<UserState>,
  host: Host,
  { movesHome, isForced }: UserOptions = {},
): Promise<void> {
  const { id: name, after } = change;
  if (!after) return remove(name, isForced ? ["--force"] : [], host);

  refuseTakenId("passwd", name, after.uid, host);
  const before = change.before ?? (await add(name, after, host));
  const identity = wordsFor(IDENTITY, before, after);
  if (movesHome && identity.includes("-d")) identity.push("--move-home");
  if (identity.length > 0) await runTool(["usermod", ...identity, "--", name], host);
  if (after.password !== null && after.password !== before?.password) {
    // Anyone can read a command line.
    await runTool(["chpasswd", "--encrypted"], host, { stdin: `${name}:${after.password}\n` });
  }
  const ageing = wordsFor(AGEING, before, after);
  if (ageing.length > 0) await runTool(["chage", ...ageing, "--", name], host);
}

/** Its group and its home are resources of their own. */
async function add(name: string, state: UserState, host: Host): Promise<UserState | null> {
  const manner = ["--no-create-home", "--no-user-group"];
  if (isSystemUid(state.uid)) manner.push("--system");
  await runTool(["useradd", ...manner, ...wordsFor(IDENTITY, null, state), "--", name], host);
  return USERS.read(name);
}

/** userdel takes the group of the same name along, whoever made it, and cannot be told not to. */
async function remove(name: string, manner: string[], host: Host): Promise<void> {
  const group = GROUPS.read(name);
  await runTool(["userdel", ...manner, "--", name], host);
  if (group && !GROUPS.read(name)) {
    await runTool(["groupadd", "--non-unique", "--gid", String(group.gid), "--", name], host);
  }
}

function wordsFor(options: Options, before: UserState | null, after: UserState): string[] {
  return Object.entries(options).flatMap(([field, option]) => {
    const wordOf = (state: UserState): string => String(state[field as keyof UserState] ?? -1);
    return before && wordOf(before) === wordOf(after) ? [] : [option, wordOf(after)];
  });
}
