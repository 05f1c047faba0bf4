import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { dirname, isAbsolute } from "node:path";

const WRITABLE_BY_OTHERS = 0o022;
const STICKY = 0o1000;

/**
 * The first thing on the way to an existing file, links and their targets included, that a user
 * other than root could change or replace.
 */
export function firstOpenToOthers(path: string): string | undefined {
  const parent = dirname(path);
  const above = parent === path ? undefined : firstOpenToOthers(parent);
  if (above !== undefined) return above;

  const stats = lstatSync(path);
  if (stats.uid !== 0) return path;
  if (stats.isSymbolicLink()) {
    const target = readlinkSync(path).replace(/(?<=.)\/+$/, "");
    return firstOpenToOthers(isAbsolute(target) ? target : `${realpathSync(parent)}/${target}`);
  }
  // In a sticky folder such as /tmp, only an entry's owner can replace it.
  const isGuarded = stats.isDirectory() && (stats.mode & STICKY) !== 0;
  return (stats.mode & WRITABLE_BY_OTHERS) === 0 || isGuarded ? undefined : path;
}
