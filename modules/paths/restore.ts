import { readdirSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../apis/problem.ts";
import type { Change, Host } from "../../engine/module/index.ts";
import { readPath, type PathState, type WriteOptions } from "./state.ts";
import { writePath } from "./write.ts";

/** Puts back what was at a path before a change, whatever a command has made of it since. */
export async function restorePath(
  { id, before, after }: Change<PathState>,
  host: Host,
  options: WriteOptions,
): Promise<void> {
  const now = readPath(id, { withContent: true });
  if (isDeepStrictEqual(now, before)) return;
  const staysDirectory = before?.type === "directory";
  if (now?.type === "directory" && !staysDirectory && readdirSync(id).length > 0) {
    // What else was put into a new directory is not tend's to remove.
    if (before === null) return;
    throw beyondRepair("a directory with files in it has taken its place");
  }
  const wasOnlyAltered = before?.type === "file" && after?.type === "file" && !after.content;
  if (
    before?.type === "special file" ||
    (before?.type === "file" && !before.content && !wasOnlyAltered)
  ) {
    throw beyondRepair("what it held was not kept");
  }

  const isInTheWay = now && before && now.type !== before.type;
  if (isInTheWay) await writePath({ id, before: now, after: null }, host, options);
  await writePath({ id, before: isInTheWay ? null : now, after: before }, host, options);
  if (staysDirectory && after === null) {
    throw beyondRepair("the directory is there again, but what it may have held is not");
  }
}

function beyondRepair(message: string): Problem {
  return new Problem({ code: "StepFailed", message, remedy: "Restore it from a backup." });
}
