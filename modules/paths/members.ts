// What the modules that bring a whole tree of files have in common.
import { posix } from "node:path";
import { listOf, parsedText, type Schema } from "../../apis/schema/fields.ts";

/** Paths within a folder, each standing also for all that is under it. */
export function memberPaths(): Schema<string[]> {
  const parse = (text: string): string | undefined => {
    const path = posix.normalize(text).replace(/\/$/, "");
    return /^(\/|\.\.?(\/|$)|$)|[*\0]/.test(path) ? undefined : path;
  };
  const remedy = "Write it like conf/local.conf, with no wildcard.";
  return listOf(parsedText("a path within the directory", remedy, parse));
}

export function isAmong(path: string, members: readonly string[]): boolean {
  return members.some((member) => path === member || path.startsWith(`${member}/`));
}

/** The directories that a relative path goes through, outermost first. */
export function foldersAbove(path: string): string[] {
  const names = path.split("/").slice(0, -1);
  return names.map((_, depth) => names.slice(0, depth + 1).join("/"));
}
