import { flag, matching } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, presence, type Claim } from "../engine/module/index.ts";
import { PATH } from "./paths/kind.ts";
import { locateToChange, locateToRemove, reachOfPath, requireParent } from "./paths/locate.ts";
import { ON_REMOVING } from "./paths/notes.ts";
import { wrongType, type PathState, type WriteOptions } from "./paths/state.ts";

type Wish = { target: string; uid: number; replacesFile: boolean } | null;

export const link = defineResource({
  name: "link",
  summary: "A symbolic link.",
  example: `
    - link: { path: /etc/web/current, target: web.conf }
    - link: { path: /etc/web/previous, state: absent }
  `,
  notes: ["The link's directory must exist.", ON_REMOVING],
  kind: PATH,
  subject: ["path"],
  parameters: {
    path: absolutePath().describe("The link."),
    state: presence(),
    target: matching(/^[^\0]+$/, "a path", "Name what the link points at.")
      .optional()
      .describe("What it points at, which may be relative and need not exist."),
    force: flag().default(false).describe("Replaces a file that is in the link's place."),
  },
  syntax: { path: "path" },
  needs: [{ anyOf: ["target"], state: "present" }],
  reach: (spec, host) => reachOfPath(spec, host, false),

  claims({ path, state, target = "", force }, host): Claim<Wish, WriteOptions>[] {
    if (state === "absent")
      return [{ id: locateToRemove(path, host).id, part: "whole", wish: null }];
    const place = locateToChange(path, host, { follow: false });
    requireParent(place);
    const wish = { target, uid: process.geteuid?.() ?? 0, replacesFile: force };
    return [{ id: place.id, part: "whole", wish }];
  },

  want(wish: Wish, current, id): PathState | null {
    if (current?.type === "file" && wish) {
      if (!wish.replacesFile)
        throw wrongType(id, current, "link", 'Add "force: true" to replace it.');
    } else if (current && current.type !== "link") throw wrongType(id, current, "link");

    if (current?.type === "link" && current.target === wish?.target) return current;
    return wish && { type: "link", target: wish.target, uid: wish.uid };
  },
});
