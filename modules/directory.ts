import { Problem } from "../apis/problem.ts";
import { flag } from "../apis/schema/fields.ts";
import { absolutePath, defineResource, presence, type Claim } from "../engine/module/index.ts";
import { ATTRIBUTE_PARAMETERS, initialAttributes, wantAttributes } from "./paths/attributes.ts";
import { wishForAttributes, type AttributeWish } from "./paths/attributes.ts";
import { PATH } from "./paths/kind.ts";
import { isEmptyDirectory, locateToChange, locateToRemove, reachOfPath } from "./paths/locate.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_REMOVING } from "./paths/notes.ts";
import { wrongType, type PathState, type WriteOptions } from "./paths/state.ts";

type Wish = AttributeWish | null;

export const directory = defineResource({
  name: "directory",
  summary: "A directory, and any parents that it lacks.",
  example: `
    - directory: { path: /etc/web, mode: "0750", group: www-data }
    - directory: { path: /var/cache/web, state: absent, recursive: true }
  `,
  notes: [
    "`mode`, `owner` and `group` apply to the directory itself, not to its parents or " +
      "contents. A new directory is 0755. One with a file system mounted in it is not removed.",
    ON_ATTRIBUTES,
    ON_LINKS,
    ON_REMOVING,
  ],
  kind: PATH,
  subject: ["path"],
  parameters: {
    path: absolutePath().describe("The directory."),
    state: presence(),
    ...ATTRIBUTE_PARAMETERS,
    recursive: flag().default(false).describe("Needed to remove one that is not empty."),
  },
  syntax: { path: "path" },
  reach: reachOfPath,

  async claims(spec, host): Promise<Claim<Wish, WriteOptions>[]> {
    if (spec.state === "absent") {
      const { id, exists, nearest } = locateToRemove(spec.path, host);
      const isDirectory = exists && nearest.state.type === "directory";
      if (isDirectory && !spec.recursive && !isEmptyDirectory(id, host)) throw notEmpty(id);
      return [{ id, part: "whole", wish: null }];
    }
    const place = locateToChange(spec.path, host, { follow: true });
    const initial = initialAttributes(place, "directory");
    return [
      ...place.missing.map((id) => ({ id, part: "existence", wish: { initial }, isImplied: true })),
      { id: place.id, part: "whole", wish: await wishForAttributes(spec, initial, host) },
    ];
  },

  want(wish: Wish, current, id): PathState | null {
    if (current && current.type !== "directory") throw wrongType(id, current, "directory");
    return wish && { type: "directory", ...wantAttributes(wish, current, "directory") };
  },
});

function notEmpty(path: string): Problem {
  return new Problem({
    code: "Refused",
    message: `${path} is not empty`,
    remedy: 'Add "recursive: true" to remove it with all that is in it.',
  });
}
