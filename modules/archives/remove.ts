// Takes back what an archive brought, and nothing else.
import { realpathSync, rmdirSync, unlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { systemCodeOf } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import { lookPlanned } from "../paths/kind.ts";
import { changing } from "../paths/write.ts";
import { pacing } from "../queries/pace.ts";
import { holdsSame, type Receipt, type Receipts } from "./receipt.ts";

const NOT_REMOVABLE = ["ENOTEMPTY", "EBUSY", "ENOENT"];

/** What was there before it, what has been altered, and what a `staying` archive has too, stays. */
export async function removeMembers(
  root: string,
  { members }: Receipt,
  staying: Receipts,
  host: Host,
): Promise<void> {
  const breathe = pacing("the removal", host);
  const others = [...staying.values()];
  for (const [name, member] of [...members].reverse()) {
    await breathe();
    const path = join(root, name);
    if (member.origin !== "new" || others.some((it) => it.members.has(name))) continue;
    const found = lookPlanned(path, host);
    if (!found || realpathSync.native(dirname(path)) !== dirname(path)) continue;
    if (!(await holdsSame(path, found, member, host))) host.note("altered files were left");
    else if (member.type === "directory") await removeIfEmpty(path);
    else await changing(path, () => unlinkSync(path));
  }
}

export function removeIfEmpty(path: string): Promise<void> {
  return changing(path, () => {
    try {
      rmdirSync(path);
    } catch (error) {
      if (!NOT_REMOVABLE.includes(systemCodeOf(error) ?? "")) throw error;
    }
  });
}

/** The members that took the place of something which their removal would not bring back. */
export function irreplaceable({ members }: Receipt): string[] {
  return [...members]
    .filter(([, { origin, displaces }]) => origin === "replaced" || displaces)
    .map(([name]) => name);
}
