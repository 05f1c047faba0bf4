// The mode, owner and group of all that is under a directory, whoever put it there.
import { join, relative } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { Problem } from "../../apis/problem.ts";
import type { Change, Facet, Host, ResourceKind } from "../../engine/module/index.ts";
import { wantAttributes, type AttributeWish } from "./attributes.ts";
import { requireEntitled } from "./entitlement.ts";
import { lookPlanned, PATH, plannedAt } from "./kind.ts";
import { everythingUnder } from "./locate.ts";
import { isAmong } from "./members.ts";
import type { Mode } from "./mode.ts";
import { readPath, type Attributes } from "./state.ts";
import { changeAttributes, changing } from "./write.ts";

type Member = Attributes & { type: "file" | "directory" };
/** By the path from the directory, which starts with "/". */
type Tree = Record<string, Member>;

export interface TreeWish {
  attributes: Omit<AttributeWish, "initial">;
  fileMode: Mode | undefined;
  /** What other claims of the step speak for. */
  claimed: string[];
  kept: string[];
}

const MOST_MEMBERS = 500_000;
/** A plan holds the content of what it changes, so that later steps can be planned on it. */
const MOST_FORESEEN = 1000;

const TREE: ResourceKind<Tree> = {
  name: "tree",
  read,

  async write(change, host) {
    for (const { id, after } of changesWithin(change)) {
      // A tree in use loses and gains files all the time.
      if (readPath(id, { withContent: false })?.type !== after.type) continue;
      await requireEntitled(id, "attributes", host);
      await changing(id, () => changeAttributes(id, after));
    }
  },

  view(change) {
    const views = changesWithin(change).map(({ id, before, after }) =>
      PATH.view({ id, before: { ...before, content: null }, after: { ...after, content: null } }),
    );
    return { lines: views.flatMap(({ lines }) => lines) };
  },

  foresee(change, _, host) {
    const doubt = `depends on a file among the many that change under ${change.id}`;
    for (const [index, { id, after }] of changesWithin(change).entries()) {
      const withContent = index < MOST_FORESEEN;
      const planned = plannedAt(id, host);
      const now = planned === undefined ? readPath(id, { withContent }) : planned;
      const unread = now?.type === "file" && !planned && !withContent ? { doubt } : {};
      if (now?.type === after.type)
        host.overlay(PATH).set(id, { ...now, ...after, ...unread } as typeof now);
    }
  },

  undo: {
    merge({ before, after }, current) {
      if (!current) return null;
      return mapTree(current, (member, name) =>
        isDeepStrictEqual(member, after?.[name]) ? (before?.[name] ?? member) : member,
      );
    },
    restore: ({ id, before, after }, host) =>
      TREE.write({ id, before: after, after: before }, host, undefined),
  },
  isInert: true,
};

export const THROUGH_TREE: Facet<Tree, TreeWish> = {
  kind: TREE,
  want({ attributes, fileMode, claimed, kept }, current) {
    const others = new Set(claimed);
    return (
      current &&
      mapTree(current, (member, name) => {
        if (others.has(name.slice(1)) || isAmong(name.slice(1), kept)) return member;
        const { type } = member;
        const mode = type === "file" ? fileMode : attributes.mode;
        return { type, ...wantAttributes({ ...attributes, mode, initial: member }, member, type) };
      })
    );
  },
};

function read(root: string, host: Host): Tree | null {
  if (lookPlanned(root, host)?.type !== "directory") return null;

  const tree: Tree = {};
  let count = 0;
  for (const [id, state] of everythingUnder(root, host)) {
    if (++count > MOST_MEMBERS) throw tooMany(root);
    if (state.type !== "file" && state.type !== "directory") continue;
    const { type, mode, uid, gid } = state;
    tree[`/${relative(root, id)}`] = { type, mode, uid, gid };
  }
  return tree;
}

function mapTree(tree: Tree, change: (member: Member, name: string) => Member): Tree {
  return Object.fromEntries(Object.entries(tree).map(([name, it]) => [name, change(it, name)]));
}

function changesWithin(change: Change<Tree>): { id: string; before: Member; after: Member }[] {
  return Object.entries(change.after ?? {}).flatMap(([name, after]) => {
    const before = change.before?.[name];
    const isChanged = before?.type === after.type && !isDeepStrictEqual(before, after);
    return isChanged ? [{ id: join(change.id, name), before, after }] : [];
  });
}

function tooMany(root: string): Problem {
  return new Problem({
    code: "LimitExceeded",
    message: `there are more than ${MOST_MEMBERS} files under ${root}`,
    remedy: 'Name smaller directories, or run chown in a "command".',
  });
}
