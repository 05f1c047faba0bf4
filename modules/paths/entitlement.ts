// Under `runAs`, tend still writes with its own rights. So it first asks what that user may do.
import { dirname } from "node:path";
import { Problem } from "../../apis/problem.ts";
import { requestAs, type Host, type User } from "../../engine/module/index.ts";
import { actingUser } from "../accounts/acting.ts";
import { readPath } from "./state.ts";

const STICKY = 0o1000;

/**
 * - `entry`: makes it, removes it, or puts another thing in its place.
 * - `content`: rewrites a file, perhaps from what it holds now.
 * - `attributes`: sets its mode or owners.
 */
export type Deed = "entry" | "content" | "attributes";

export async function requireEntitled(path: string, deed: Deed, host: Host): Promise<void> {
  const user = await actingUser(host);
  if (!user || (await isEntitled(user, path, deed, host))) return;
  throw new Problem({
    code: "Refused",
    message: `the step runs as ${user.name}, who may not change ${path}`,
    remedy: 'Give that user the right, or leave out "runAs" and name an "owner".',
  });
}

async function isEntitled(user: User, path: string, deed: Deed, host: Host): Promise<boolean> {
  // The kernel knows of groups and ACLs, and of the directories on the way.
  const passes = async (...test: string[]): Promise<boolean> =>
    (await host.run(requestAs(user, { argv: ["/usr/bin/test", ...test] }, host))).rc === 0;
  const found = readPath(path, { withContent: false });
  const isOwn = found?.uid === user.uid;
  if (deed === "attributes" || (deed === "content" && isOwn)) return isOwn;
  if (deed === "content" && !(await passes("-r", path))) return false;
  if (deed === "content" && (await passes("-w", path))) return true;

  const parent = readPath(dirname(path), { withContent: false });
  const isKeptApart =
    parent?.type === "directory" && parent.mode & STICKY && parent.uid !== user.uid;
  return !(isKeptApart && found && !isOwn) && passes("-w", dirname(path));
}
