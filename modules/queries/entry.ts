// What is at a path, as a plan's earlier steps would leave it, in the words of Ansible's `stat`.
import { accessSync, constants, lstatSync, readlinkSync, type Stats } from "node:fs";
import { basename } from "node:path";
import { systemCodeOf } from "../../apis/problem.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Host } from "../../engine/module/index.ts";
import { nameOfId } from "../accounts/names.ts";
import { namesOnHost, PATH } from "../paths/kind.ts";
import { formatMode } from "../paths/mode.ts";
import type { PathState } from "../paths/state.ts";

const { S_IFMT, S_IFREG, S_IFDIR, S_IFLNK, S_IFCHR, S_IFBLK, S_IFIFO, S_IFSOCK } = constants;
const TYPES = {
  isreg: S_IFREG,
  isdir: S_IFDIR,
  islnk: S_IFLNK,
  ischr: S_IFCHR,
  isblk: S_IFBLK,
  isfifo: S_IFIFO,
  issock: S_IFSOCK,
};
/** From the highest bit of a mode down. */
const BITS = "isuid isgid sticky rusr wusr xusr rgrp wgrp xgrp roth woth xoth".split(" ");
const ACCESS = { readable: constants.R_OK, writeable: constants.W_OK, executable: constants.X_OK };

export interface Entry {
  id: string;
  type: PathState["type"];
  /** With the bits of its type. */
  mode: number;
  uid: number;
  gid?: number;
  size?: number;
  target?: string;
  /** Missing if a change that is only planned would alter them. */
  stats?: Stats;
}

/** A look at the host's paths. It must not outlive its step. */
export class Survey {
  private readonly host: Host;

  constructor(host: Host) {
    this.host = host;
  }

  entry(id: string): Entry | null {
    const planned = this.host.overlay(PATH).get(id);
    if (planned !== undefined) return planned && plannedEntry(id, planned);
    const entry = entryOnHost(id);
    return entry && this.host.overlay(PATH).idsIn(id).length > 0
      ? { ...entry, stats: undefined, size: undefined }
      : entry;
  }

  /** Sorted. Some may be of entries that are gone. */
  names(directory: string): string[] {
    const planned = this.host
      .overlay(PATH)
      .idsIn(directory)
      .map((id) => basename(id));
    return [...new Set([...namesOnHost(directory), ...planned])].sort();
  }
}

function plannedEntry(id: string, state: PathState): Entry | null {
  const { type, uid } = state;
  if (state.type === "special file") return entryOnHost(id);
  if (state.type === "link") {
    const { target } = state;
    return { id, type, uid, mode: S_IFLNK | 0o777, target, size: Buffer.byteLength(target) };
  }
  const { mode, gid } = state;
  return state.type === "file"
    ? { id, type, uid, gid, mode: S_IFREG | mode, size: state.content?.length }
    : { id, type, uid, gid, mode: S_IFDIR | mode };
}

function entryOnHost(id: string): Entry | null {
  try {
    const stats = lstatSync(id);
    const { mode, uid, gid, size } = stats;
    const target = stats.isSymbolicLink() ? readlinkSync(id) : undefined;
    return { id, type: typeOf(stats), mode, uid, gid, size, target, stats };
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes(systemCodeOf(error) ?? "")) return null;
    throw error;
  }
}

function typeOf(stats: Stats): Entry["type"] {
  if (stats.isFile()) return "file";
  if (stats.isDirectory()) return "directory";
  return stats.isSymbolicLink() ? "link" : "special file";
}

/** `path` is how the step spells it. What a plan cannot know is left out. */
export function fieldsOf(path: string, entry: Entry): ValueMap {
  const { mode, uid, gid, size, target, stats } = entry;
  const nameOf = (database: "passwd" | "group", id: number | undefined): string | undefined => {
    const name = id === undefined ? undefined : nameOfId(database, id);
    // The account may be only planned too.
    return stats || name !== String(id) ? name : undefined;
  };
  const fields = mapFromPlain({
    path,
    mode: formatMode(mode & 0o7777),
    uid,
    gid,
    pw_name: nameOf("passwd", uid),
    gr_name: nameOf("group", gid),
    size,
    lnk_target: target,
    ...(stats && { inode: stats.ino, dev: stats.dev, nlink: stats.nlink }),
  });
  for (const [name, type] of Object.entries(TYPES)) fields.set(name, (mode & S_IFMT) === type);
  for (const [index, name] of BITS.entries()) fields.set(name, (mode & (0o4000 >> index)) !== 0);
  for (const name of ["atime", "mtime", "ctime"] as const) {
    if (stats) fields.set(name, stats[`${name}Ms`] / 1000);
  }
  return fields;
}

/** What tend's own user may do with it. */
export function accessTo({ id, stats }: Entry): [string, boolean][] {
  if (!stats) return [];
  return Object.entries(ACCESS).map(([name, access]) => {
    try {
      accessSync(id, access);
      return [name, true];
    } catch {
      return [name, false];
    }
  });
}

/** Why some of an entry's fields are missing, if they are. */
export function unforeseenIn({ id, stats }: Entry): string | undefined {
  return stats ? undefined : `depends on the change to ${id}, which a plan does not make`;
}
