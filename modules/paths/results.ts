import type { ValueMap } from "../../apis/values/value.ts";
import type { Change, Claim } from "../../engine/module/index.ts";

export const PATH_RESULT = { path: "Where the file is, after any links and `~`." };

/** The first claim that is not a parent's is about the step's own path. */
export function pathResultOf(_: Change[], claims: readonly Claim[]): ValueMap {
  const own = claims.find(({ isImplied }) => !isImplied);
  return new Map(own ? [["path", own.id]] : []);
}
