// Paths as the step's user means them: `~` is a home, and what is made there is that user's.
import { join } from "node:path";
import { matching, type Schema } from "../../apis/schema/fields.ts";
import type { Host } from "../../engine/module/index.ts";
import { actingUser } from "../accounts/acting.ts";
import { findUser, localAccount, userOf } from "../accounts/lookup.ts";

const IN_HOME = /^~([^/]*)(.*)$/s;

export function userPath(): Schema<string> {
  return matching(/^[/~][^\0]*$/, "an absolute path", 'Start it with "/".', { also: [] });
}

export async function expandHome(path: string, host: Host): Promise<string> {
  const [, named, rest = ""] = IN_HOME.exec(path) ?? [];
  if (named === undefined) return path;
  return inHome((await findUser(whose(named, host), host)).home, rest);
}

/** Undefined for the home of an account that only a directory service knows. */
export function expandLocalHome(path: string, host: Host): string | undefined {
  const [, named, rest = ""] = IN_HOME.exec(path) ?? [];
  if (named === undefined) return path;
  const account = localAccount("passwd", whose(named, host), host);
  const user = account && userOf(account.name, host);
  return user ? inHome(user.home, rest) : undefined;
}

export interface Owners {
  uid: number;
  gid: number;
}

const OWN_OWNERS: Owners = { uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0 };

export function ownOwners(): Readonly<Owners> {
  return OWN_OWNERS;
}

/** Whose a new file is, if not tend's own. */
export async function makerOf(host: Host): Promise<Owners | undefined> {
  const user = await actingUser(host);
  return user && { uid: user.uid, gid: user.gid };
}

function whose(named: string, { surroundings }: Host): string {
  return named || (surroundings?.runAs ?? String(ownOwners().uid));
}

/** What follows the home stays as it was written, for `requireExact` to judge. */
function inHome(home: string, rest: string): string {
  return join(home, ".").replace(/\/$/, "") + rest || "/";
}
