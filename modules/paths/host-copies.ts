// The claims that copy a directory of the node's.
import { join, relative } from "node:path";
import { Problem } from "../../apis/problem.ts";
import { LIMITS } from "../../apis/limits.ts";
import type { Claims, Facet, Host } from "../../engine/module/index.ts";
import { claimParents, initialAttributes, type AttributeWish } from "./attributes.ts";
import { PATH } from "./kind.ts";
import { everythingUnder, type Place } from "./locate.ts";
import { wrongType, type PathState, type WriteOptions } from "./state.ts";
import { ownOwners } from "./user-paths.ts";
import { readOriginal, tooMuchToCopy, type FileWish } from "./whole-file.ts";

export const COPIED_LINK: Facet<PathState, { target: string; uid: number }, WriteOptions> = {
  kind: PATH,
  want(wish, current, id) {
    if (current && current.type !== "link") throw wrongType(id, current, "link");
    return current?.target === wish.target ? current : { type: "link", ...wish };
  },
};

/** What is new starts with its original's permissions. The owners that are asked for go to all. */
export function claimTreeCopy(
  from: Place,
  to: Place,
  { mode: asked, uid, gid }: AttributeWish,
  host: Host,
): Claims<FileWish, WriteOptions> {
  if (`${to.id}/`.startsWith(`${from.id}/`)) throw intoItself(from.id);
  const made = initialAttributes(to, "directory");
  const owners = to.exists ? (to.maker ?? ownOwners()) : made;
  const like = (mode: number): AttributeWish => ({ uid, gid, initial: { ...owners, mode } });
  const { state: top } = from.nearest;
  const directory = { part: "whole", facet: "directory" };
  const claims: Claims<FileWish, WriteOptions> = [
    ...claimParents(to).map((claim) => ({ ...claim, facet: "directory" })),
    {
      ...directory,
      id: to.id,
      wish: { ...like("mode" in top ? top.mode : made.mode), mode: asked },
    },
  ];

  let bytes = 0;
  for (const [original, state] of everythingUnder(from.id, host)) {
    const id = join(to.id, relative(from.id, original));
    if (state.type === "directory") claims.push({ ...directory, id, wish: like(state.mode) });
    else if (state.type === "link") {
      const wish = { target: state.target, uid: owners.uid };
      claims.push({ id, part: "whole", facet: "link", wish });
    } else {
      const { content, mode } = readOriginal({ id: original }, host);
      bytes += content.length;
      if (bytes > LIMITS.taskBookFileBytes) throw tooMuchToCopy(from.id);
      claims.push({ id, part: "whole", wish: { content, attributes: like(mode & 0o777) } });
    }
  }
  return claims;
}

function intoItself(path: string): Problem {
  return new Problem({
    code: "InvalidValue",
    message: `${path} cannot be copied into itself`,
    remedy: 'Give a "path" outside it.',
  });
}
