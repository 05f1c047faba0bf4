import { existsSync, readdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../apis/problem.ts";
import type { Change, Host } from "../../engine/module/index.ts";
import { readPath, type PathState, type WriteOptions } from "./state.ts";
import { writePath } from "./write.ts";

export function obstacleToRestoring(
  { id, before, after }: Change<PathState>,
  removed?: ReadonlySet<string>,
): string | undefined {
  if (before?.type === "special file") return "it is a special file";
  if (before?.type === "directory" && after?.type !== "directory" && hasEntries(id, removed)) {
    return "it is a directory that is not empty";
  }
  const keepsContent = after?.type === "file" && !after.content;
  return before?.type === "file" && !before.content && !keepsContent
    ? "it is too large"
    : undefined;
}

/** Puts back what was at a path before a change, whatever a command has made of it since. */
export async function restorePath(
  { id, before }: Change<PathState>,
  host: Host,
  { inPlace }: WriteOptions = {},
): Promise<void> {
  const parent = dirname(id);
  // An id has no link among its parents. One that is there now could lead anywhere.
  if (existsSync(parent) && realpathSync(parent) !== parent) {
    throw refusal("a link has taken the place of a directory above it");
  }
  const now = readPath(id, { withContent: true });
  if (isDeepStrictEqual(now, before)) return;
  if (now?.type === "directory" && before?.type !== "directory" && hasEntries(id)) {
    // What else was put into a new directory is not tend's to remove.
    if (before === null) return;
    throw refusal("a directory with files in it has taken its place");
  }

  const isInTheWay = now && before && now.type !== before.type;
  if (isInTheWay) await writePath({ id, before: now, after: null }, host, {});
  await writePath({ id, before: isInTheWay ? null : now, after: before }, host, {
    inPlace,
    keepsLinkOwner: true,
  });
}

function hasEntries(directory: string, removed?: ReadonlySet<string>): boolean {
  return (
    existsSync(directory) &&
    readdirSync(directory).some((name) => !removed?.has(join(directory, name)))
  );
}

function refusal(message: string): Problem {
  return new Problem({ code: "Refused", message, remedy: "Look at that path on the node." });
}
