import { Problem } from "../apis/problem.ts";
import { flag, text } from "../apis/schema/fields.ts";
import { defineResource, presence, type Claims } from "../engine/module/index.ts";
import { ATTRIBUTE_PARAMETERS, claimParents, initialAttributes } from "./paths/attributes.ts";
import {
  wantAttributes,
  wantDirectory,
  wishForAttributes,
  type AttributeWish,
} from "./paths/attributes.ts";
import { claimCopies, claimStrangers, COPIED_FILE } from "./paths/copied-tree.ts";
import { pathsOf, STRANGER } from "./paths/copied-tree.ts";
import { PATH } from "./paths/kind.ts";
import { isEmptyDirectory, locateAsUser, locateToRemove } from "./paths/locate.ts";
import { reachOfPath, requireExact } from "./paths/locate.ts";
import { memberPaths } from "./paths/members.ts";
import { mode } from "./paths/mode.ts";
import { ON_ATTRIBUTES, ON_LINKS, ON_REMOVING } from "./paths/notes.ts";
import { wrongType, type PathState, type WriteOptions } from "./paths/state.ts";
import { THROUGH_TREE, type TreeWish } from "./paths/tree.ts";
import { expandHome, userPath } from "./paths/user-paths.ts";

type Wish = AttributeWish | null;

export const directory = defineResource({
  name: "directory",
  summary: "A directory and any parents that it lacks, perhaps with a whole tree of files.",
  example: `
    - directory: { path: /etc/web, mode: "0750", group: www-data }
    - directory: { path: /srv/www, source: site, purge: true, keep: [uploads] }
    - directory: { path: /var/lib/web, owner: www-data, fileMode: go-w, recursive: true }
    - directory: { path: /var/cache/web, state: absent, recursive: true }
  `,
  notes: [
    "`mode`, `owner` and `group` apply to the directory itself and to what `source` brings, " +
      "and to its parents only by `withParents`. With `recursive` they apply to all that is in it, except links. " +
      "`mode` is always for directories and `fileMode` for files. A new directory is 0755. One " +
      "with a file system mounted in it is not removed.",
    "A file from `source` is managed as by a `file` step of its own, so one that is dropped " +
      "from the folder can be pruned. It is executable, for whoever may read it, if the " +
      "original is. Links in the folder travel as what they lead to, and empty folders do not.",
    "`purge` looks for strangers at each run, and not in between. List in `keep` what other " +
      "steps put there.",
    ON_ATTRIBUTES,
    ON_LINKS,
    ON_REMOVING,
  ],
  kind: PATH,
  facets: { copy: COPIED_FILE, stranger: STRANGER, tree: THROUGH_TREE },
  subject: ["path"],
  parameters: {
    path: userPath().describe("The directory."),
    state: presence(),
    ...ATTRIBUTE_PARAMETERS,
    withParents: flag()
      .optional()
      .describe("The parents that it makes get `mode`, `owner` and `group` too."),
    leaveExisting: flag()
      .optional()
      .describe("If the directory itself exists, it keeps its mode and owners."),
    fileMode: mode().optional().describe("The permissions of files, with `source` or `recursive`."),
    recursive: flag()
      .default(false)
      .describe("Sets attributes all through it. Also needed to remove one that is not empty."),
    source: text()
      .optional()
      .describe("A folder whose contents it gets, beside the manifest or in `files/`."),
    programs: flag()
      .default(true)
      .describe("With `false`, it makes no difference whether an original is executable."),
    purge: flag().default(false).describe("Removes all that is in neither `source` nor `keep`."),
    keep: memberPaths()
      .optional()
      .describe("Paths within it that `purge` and `recursive` leave alone."),
  },
  syntax: { path: "path", source: "folder" },
  reach: reachOfPath,
  isSelfContained: ({ state, purge, recursive }) => state !== "absent" && !purge && !recursive,

  async claims(spec, host, files): Promise<Claims<Wish, WriteOptions>> {
    const path = await expandHome(spec.path, host);
    const { source, purge, recursive, fileMode, keep: kept = [] } = spec;
    if (spec.state === "absent") {
      const { id, exists, nearest } = locateToRemove(path, host);
      const isDirectory = exists && nearest.state.type === "directory";
      if (isDirectory && !recursive && !isEmptyDirectory(id, host)) throw notEmpty(id);
      return [{ id, part: "whole", wish: null }];
    }
    if (purge && source === undefined && spec.keep === undefined) throw purgesAll(path);
    if (fileMode !== undefined && source === undefined && !recursive) throw hasNoFiles();
    if (purge || recursive) requireExact(path, purge ? "purge" : "change");

    const place = await locateAsUser(path, host);
    const { id } = place;
    const top = await wishForAttributes(spec, initialAttributes(place, "directory"), host);
    const present = place.exists ? place.nearest.state : null;
    const shipped = source === undefined ? [] : files.tree(source);
    const own = pathsOf(shipped);
    const { mode, uid, gid } = top;
    const through: TreeWish = { attributes: { mode, uid, gid }, fileMode, claimed: own, kept };
    const itself = spec.leaveExisting ? { initial: wantAttributes(top, null, "directory") } : top;
    const manner = { top, itself, present, fileMode, programs: spec.programs, maker: place.maker };
    return [
      ...claimParents(place, spec.withParents ? top : {}),
      ...(purge && present?.type === "directory" ? claimStrangers(id, { own, kept }, host) : []),
      { id, part: "whole", wish: itself },
      ...claimCopies(id, shipped, manner),
      // After a purge there is nothing that no other claim speaks for.
      ...(recursive && !purge ? [{ id, part: "attributes", facet: "tree", wish: through }] : []),
    ];
  },

  want(wish: Wish, current, id): PathState | null {
    if (wish) return wantDirectory(wish, current, id);
    if (current && current.type !== "directory") throw wrongType(id, current, "directory");
    return null;
  },
});

function notEmpty(path: string): Problem {
  return new Problem({
    code: "Refused",
    message: `${path} is not empty`,
    remedy: 'Add "recursive: true" to remove it with all that is in it.',
  });
}

function purgesAll(path: string): Problem {
  return new Problem({
    code: "Refused",
    message: `with neither "source" nor "keep", "purge" would remove all that is in ${path}`,
    remedy: 'Give one of them. To empty the directory, write "keep: []".',
  });
}

function hasNoFiles(): Problem {
  return new Problem({
    code: "InvalidValue",
    message: '"fileMode" has no files to apply to',
    remedy: 'Add "source", or "recursive: true".',
  });
}
