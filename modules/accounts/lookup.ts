import { readFileSync } from "node:fs";
import { Problem } from "../../apis/problem.ts";
import { failureOf, type Host } from "../../engine/module/index.ts";

type Database = "passwd" | "group";

export interface User {
  name: string;
  uid: number;
  gid: number;
  home: string;
}

export async function findUser(nameOrId: string, host: Host): Promise<User> {
  const [name = "", , uid, gid, , home = "/"] = await findEntry("passwd", nameOrId, host);
  return { name, uid: Number(uid), gid: Number(gid), home };
}

/** A number is taken as it is: files may belong to an id that has no name. */
export async function findId(database: Database, nameOrId: string, host: Host): Promise<number> {
  return Number(isId(nameOrId) ? nameOrId : (await findEntry(database, nameOrId, host))[2]);
}

/** For people to read. */
export function nameOfId(database: Database, id: number): string {
  return localEntry(database, String(id))?.[0] ?? String(id);
}

function isId(text: string): boolean {
  return /^\d+$/.test(text) && Number(text) < 2 ** 32 - 1;
}

function localEntry(database: Database, key: string): string[] | undefined {
  const column = isId(key) ? 2 : 0;
  return readFileSync(`/etc/${database}`, "utf8")
    .split("\n")
    .filter((entry) => entry.includes(key))
    .map((entry) => entry.split(":"))
    .find((entry) => entry.length > 2 && entry[column] === key);
}

/** Only `getent` knows the accounts of a directory service, and it costs a process. */
async function findEntry(database: Database, key: string, host: Host): Promise<string[]> {
  const local = localEntry(database, key);
  if (local) return local;

  const result = await host.run({ argv: ["getent", "--", database, key] });
  if (result.stoppedBy) throw new Problem(failureOf("getent", result));
  if (result.rc === 0) return result.stdout.trim().split(":");
  throw new Problem({
    code: "NotFound",
    message: `there is no ${database === "passwd" ? "user" : "group"} "${key}"`,
    remedy: "Create it in an earlier step, or correct the name.",
  });
}
