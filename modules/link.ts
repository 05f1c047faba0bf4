import { dirname, resolve } from "node:path";
import { flag, matching, type Fields } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims, type Host } from "../engine/module/index.ts";
import { ATTRIBUTE_PARAMETERS, initialAttributes, wishForAttributes } from "./paths/attributes.ts";
import { asFile, noFile } from "./paths/editing.ts";
import { HARD_LINKED, hardLinkId } from "./paths/hard-links.ts";
import { PATH } from "./paths/kind.ts";
import { isEmptyDirectory, locateAsUser, locateToRemove } from "./paths/locate.ts";
import { reachOfPath, requireParent, type Place } from "./paths/locate.ts";
import { ON_REMOVING } from "./paths/notes.ts";
import { wrongType, type PathState, type WriteOptions } from "./paths/state.ts";
import { expandHome, ownOwners, userPath } from "./paths/user-paths.ts";
import { WHOLE_FILE } from "./paths/whole-file.ts";

type Wish = {
  target: string;
  uid: number;
  replacesFile: boolean;
  replacesDirectory?: boolean;
  /** Whether a link that exists must be that user's too. */
  isOwned?: boolean;
} | null;

const PARAMETERS = {
  path: userPath().describe("The link."),
  state: presence(),
  target: matching(/^[^\0]+$/, "a path", "Name what the link points at.")
    .optional()
    .describe("What it points at, which may be relative and need not exist."),
  force: flag()
    .default(false)
    .describe("Replaces a file, or an empty directory, that is in the link's place."),
  hard: flag().optional().describe("Makes a hard link, to a file that must exist."),
  ...ATTRIBUTE_PARAMETERS,
  follow: flag()
    .default(true)
    .describe("With `false`, `owner` and `group` are the link's own, and `mode` is not used."),
};

type Spec = Fields<typeof PARAMETERS>;

export const link = defineResource({
  name: "link",
  summary: "A symbolic link, or a hard one.",
  example: `
    - link: { path: /etc/web/current, target: web.conf }
    - link: { path: /etc/web/previous, state: absent }
  `,
  notes: [
    "The link's directory must exist. As with chmod and chown, `mode`, `owner` and `group` go to " +
      "what it points at, if that exists. A `target` that starts with `~/` is in the home.",
    ON_REMOVING,
  ],
  kind: PATH,
  facets: { hard: HARD_LINKED, target: WHOLE_FILE },
  subject: ["path"],
  parameters: PARAMETERS,
  syntax: { path: "path" },
  needs: [{ anyOf: ["target"], state: "present" }],
  reach: (spec, host) => reachOfPath(spec, host, false),
  isSelfContained: ({ hard }) => !hard,

  async claims(spec, host): Promise<Claims<Wish, WriteOptions>> {
    const path = await expandHome(spec.path, host);
    if (spec.state === "absent") {
      return [{ id: locateToRemove(path, host).id, part: "whole", wish: null }];
    }
    const place = await locateAsUser(path, host, { follow: false });
    requireParent(place);
    const { target: written = "" } = spec;
    const target = /^~[^/]*\//.test(written) ? await expandHome(written, host) : written;
    const end = resolve(dirname(place.id), target);
    const own = await (spec.hard
      ? claimHard(spec, place, end, host)
      : claimSoft(spec, place, target, host));
    return spec.follow ? [...own, ...(await claimAttributes(spec, end, host))] : own;
  },

  want(wish: Wish, current, id): PathState | null {
    if (current?.type === "file" && wish) {
      if (!wish.replacesFile)
        throw wrongType(id, current, "link", 'Add "force: true" to replace it.');
    } else if (current && current.type !== "link") {
      if (current.type !== "directory" || !wish?.replacesDirectory) {
        throw wrongType(id, current, "link");
      }
    }

    const isRight = current?.type === "link" && current.target === wish?.target;
    if (isRight && (!wish.isOwned || current.uid === wish.uid)) return current;
    return wish && { type: "link", target: wish.target, uid: wish.uid };
  },
});

async function claimSoft(
  spec: Spec,
  place: Place,
  target: string,
  host: Host,
): Promise<Claims<Wish, WriteOptions>> {
  const { id, exists, nearest, maker } = place;
  const initial = { ...(maker ?? ownOwners()), mode: 0o777 };
  const asked = spec.follow ? undefined : await wishForAttributes(spec, initial, host);
  const isHollow = exists && nearest.state.type === "directory" && isEmptyDirectory(id, host);
  const wish = {
    ...{ target, uid: asked?.uid ?? initial.uid, replacesFile: spec.force },
    ...(spec.force && isHollow && { replacesDirectory: true }),
    ...(asked?.uid !== undefined && { isOwned: true }),
  };
  const options = { keepsLinkOwner: true, linkGroup: asked?.gid ?? maker?.gid };
  return [{ id, part: "whole", wish, ...((asked ?? maker) && { options }) }];
}

async function claimHard(
  spec: Spec,
  { id }: Place,
  end: string,
  host: Host,
): Promise<Claims<never, never>> {
  const original = await locateAsUser(end, host);
  if (!original.exists || !asFile(original.nearest.state, original.id)) throw noFile(end);
  const wish = { replaces: spec.force };
  return [{ id: hardLinkId(id, original.id), part: "whole", facet: "hard", wish }];
}

async function claimAttributes(spec: Spec, end: string, host: Host): Promise<Claims<never, never>> {
  if ((spec.mode ?? spec.owner ?? spec.group) === undefined) return [];
  const place = await locateAsUser(end, host);
  if (!place.exists || place.nearest.state.type === "special file") return [];
  const attributes = await wishForAttributes(spec, initialAttributes(place, "file"), host);
  const wish = { attributes, takesDirectory: true };
  return [{ id: place.id, part: "attributes", facet: "target", wish }];
}
