// A second name of a file.
import { linkSync, lstatSync, renameSync, rmSync } from "node:fs";
import type { Facet, Host, ResourceKind } from "../../engine/module/index.ts";
import { requireEntitled } from "./entitlement.ts";
import { lookPlanned, PATH, plannedAt, readPlanned } from "./kind.ts";
import { readPath, wrongType, type PathState } from "./state.ts";
import { temporaryBeside } from "./write-file.ts";
import { changing, writePath } from "./write.ts";

/** What has the name: that same file, or something else. */
type Bearer = "same file" | PathState["type"];

/** No path that has been located holds two slashes in a row. */
export function hardLinkId(path: string, target: string): string {
  return `${path} =/${target}`;
}

function endsOf(id: string): { path: string; target: string } {
  const middle = id.lastIndexOf(" =//");
  return { path: id.slice(0, middle), target: id.slice(middle + " =/".length) };
}

const HARD_LINK: ResourceKind<Bearer> = {
  name: "hard link",
  read,

  async write({ id, after }, host) {
    const { path, target } = endsOf(id);
    const before = readPath(path, { withContent: false });
    if (after === null) return writePath({ id: path, before, after }, host, {});
    await requireEntitled(target, "content", host);
    await requireEntitled(path, "entry", host);
    const temporary = temporaryBeside(path);
    await changing(target, () => changing(path, () => linkSync(target, temporary)));
    try {
      await changing(path, () => renameSync(temporary, path));
    } finally {
      rmSync(temporary, { force: true });
    }
  },

  view({ id, before, after }) {
    const { path, target } = endsOf(id);
    const removal = before
      ? [`remove ${before === "same file" ? "hard link" : before} ${path}`]
      : [];
    return { lines: after ? [...removal, `new hard link ${path} (target ${target})`] : removal };
  },

  foresee({ id, after }, _, host) {
    const { path, target } = endsOf(id);
    host.overlay(PATH).set(path, after && readPlanned(target, host));
  },
  watched: (id) => Object.values(endsOf(id)),
  undo: {
    obstacle: ({ before, after }) => (before && after ? "what it replaced is not kept" : undefined),
    merge: () => undefined,
  },
};

export const HARD_LINKED: Facet<Bearer, { replaces: boolean }> = {
  kind: HARD_LINK,
  want({ replaces }, current, id) {
    if (current === null || current === "same file") return "same file";
    if (replaces && (current === "file" || current === "link")) return "same file";
    const remedy = current === "directory" ? undefined : 'Add "force: true" to replace it.';
    throw wrongType(endsOf(id).path, { type: current }, "hard link to that file", remedy);
  },
};

function read(id: string, host: Host): Bearer | null {
  const { path, target } = endsOf(id);
  const found = lookPlanned(path, host);
  if (found?.type !== "file") return found?.type ?? null;
  const [own, other] = [path, target].map((it) => {
    const stats = lstatSync(it, { bigint: true, throwIfNoEntry: false });
    return stats && `${stats.dev} ${stats.ino}`;
  });
  return own !== undefined && own === other && !isReplaced(target, host) ? "same file" : "file";
}

/** New content goes into a new file. */
function isReplaced(id: string, host: Host): boolean {
  const planned = plannedAt(id, host);
  if (planned === undefined) return false;
  const now = readPath(id, { withContent: true });
  if (planned?.type !== "file" || now?.type !== "file") return true;
  return planned.content !== now.content && !(now.content && planned.content?.equals(now.content));
}
