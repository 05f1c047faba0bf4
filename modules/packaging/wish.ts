import { Problem } from "../../apis/problem.ts";
import type { Database, PackageState } from "./model.ts";
import { matchesVersion } from "./versions.ts";

/** Where there is a `version`, it is the one to install if the wish is not met. */
export type Wish =
  | { type: "absent" }
  | { type: "present"; version: string }
  | { type: "atLeast"; version: string }
  | { type: "pinned"; version: string; pattern: string; mayDowngrade: boolean; movesHeld: boolean }
  | { type: "hold"; isHeld: boolean };

export function wantPackage(
  { compare }: Database,
  wish: Wish,
  current: PackageState | null,
  id: string,
): PackageState | null {
  if (wish.type === "hold") return current && { ...current, isHeld: wish.isHeld };
  if (wish.type === "absent") {
    if (current?.isHeld) throw isHeld(id, current, 'Add "hold: false" to remove it.');
    return null;
  }
  if (!current) return { version: wish.version, isHeld: false, isBroken: false };

  const kept = { ...current, isBroken: false };
  const isOlder = compare(current.version, wish.version) < 0;
  if (wish.type === "present") return kept;
  if (wish.type === "atLeast") {
    return isOlder && !current.isHeld ? { ...kept, version: wish.version } : kept;
  }

  if (matchesVersion(wish.pattern, current.version)) return kept;
  if (current.isHeld && !wish.movesHeld) {
    throw isHeld(id, current, 'Add "hold: true" to move the hold, or "hold: false" to end it.');
  }
  if (isOlder || wish.mayDowngrade) return { ...kept, version: wish.version };
  throw new Problem({
    code: "Refused",
    message: `${id} ${current.version} is installed, so ${wish.version} would be a downgrade`,
    remedy: 'Add "allowDowngrade: true" if that is meant.',
  });
}

function isHeld(id: string, { version }: PackageState, remedy: string): Problem {
  return new Problem({ code: "Refused", message: `${id} is held at ${version}`, remedy });
}
