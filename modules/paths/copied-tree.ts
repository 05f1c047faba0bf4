// The claims that make a directory hold a folder of the TaskBook's, and perhaps nothing else.
import { join, relative } from "node:path";
import type { Claims, Facet, Host, ShippedFile } from "../../engine/module/index.ts";
import { wantAttributes, type AttributeWish } from "./attributes.ts";
import { asFile, wantFile } from "./editing.ts";
import { PATH } from "./kind.ts";
import { everythingUnder } from "./locate.ts";
import { foldersAbove, isAmong } from "./members.ts";
import { applyFileMode, executable, type Mode } from "./mode.ts";
import type { PathState, WriteOptions } from "./state.ts";
import { ownOwners, type Owners } from "./user-paths.ts";

interface CopyWish {
  content: Buffer;
  /** Undefined where that makes no difference. */
  isExecutable: boolean | undefined;
  attributes: AttributeWish;
}

const SET_GROUP_ID = 0o2000;

export const COPIED_FILE: Facet<PathState, CopyWish, WriteOptions> = {
  kind: PATH,
  want({ content, isExecutable, attributes }, current, id) {
    const file = asFile(current, id);
    if (isExecutable === undefined) return wantFile(content, attributes, file);
    const { mode } = file ?? attributes.initial;
    const own = isExecutable ? (mode & 0o100 ? mode : executable(mode)) : mode & ~0o111;
    return wantFile(content, { ...attributes, mode: applyFileMode(attributes.mode, own) }, file);
  },
};

export const STRANGER: Facet<PathState, null, WriteOptions> = { kind: PATH, want: () => null };

/** The files of a folder, and the directories that they are in. */
export function pathsOf(files: ShippedFile[]): string[] {
  return [...new Set(files.flatMap(({ path }) => [...foldersAbove(path), path]))];
}

interface Manner {
  /** What is asked of directories. */
  top: AttributeWish;
  /** What is asked of the outermost, and what that has now. */
  itself: AttributeWish;
  present: PathState | null;
  fileMode: Mode | undefined;
  programs: boolean;
  maker: Owners | undefined;
}

export function claimCopies(
  root: string,
  files: ShippedFile[],
  { top, itself, present, fileMode, programs, maker = ownOwners() }: Manner,
): Claims<AttributeWish, WriteOptions> {
  const { mode, gid } = wantAttributes(
    itself,
    present?.type === "directory" ? present : null,
    "directory",
  );
  const inherited = mode & SET_GROUP_ID;
  const owners = { uid: maker.uid, gid: inherited ? gid : maker.gid };
  const folder = { ...top, initial: { ...owners, mode: 0o755 | inherited } };
  const attributes = { ...top, mode: fileMode, initial: { ...owners, mode: 0o644 } };

  const folders = new Set(files.flatMap(({ path }) => foldersAbove(path)));
  return [
    ...Array.from(folders, (path) => ({ id: join(root, path), part: "whole", wish: folder })),
    ...files.map(({ path, content, isExecutable }) => {
      const wish: CopyWish = {
        content,
        isExecutable: programs ? isExecutable : undefined,
        attributes,
      };
      return { id: join(root, path), part: "whole", facet: "copy", wish };
    }),
  ];
}

/** One claim for each, innermost first, so that a revert can put each back. */
export function claimStrangers(
  root: string,
  { own, kept }: { own: string[]; kept: string[] },
  host: Host,
): Claims<never, WriteOptions> {
  const known = new Set([...own, ...kept.flatMap(foldersAbove)]);
  const isKept = (id: string): boolean => isAmong(relative(root, id), kept);
  return Array.from(everythingUnder(root, host, isKept), ([id]) => id)
    .filter((id) => !known.has(relative(root, id)))
    .reverse()
    .map((id) => ({ id, part: "stranger", facet: "stranger", wish: null, isImplied: true }));
}
