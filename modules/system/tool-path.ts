// Where the system's own administration programs are.
import { existsSync } from "node:fs";

/** Cron and `su` leave some of these out of the path, and a user's own may hide what is in them. */
const FOLDERS = ["/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin"];

export function hasTool(name: string): boolean {
  return FOLDERS.some((folder) => existsSync(`${folder}/${name}`));
}

/** With this they are found, and speak English. */
export function plainEnvironment(): Record<string, string> {
  const PATH = FOLDERS.concat(process.env.PATH ?? []).join(":");
  return { PATH, LC_ALL: "C.UTF-8", LANGUAGE: "" };
}
