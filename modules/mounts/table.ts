// What the kernel says is mounted. Nothing here touches a mount, which could hang.
import { readFileSync, realpathSync } from "node:fs";
import { basename, join, relative } from "node:path";
import { namesOnHost } from "../paths/kind.ts";
import { textIfThere } from "../system/text-files.ts";
import { unescaped } from "./fstab.ts";
import { splitOptions } from "./options.ts";

export interface Mounted {
  source: string;
  type: string;
  options: string[];
}

interface Row extends Mounted {
  device: string;
  /** The folder of its file system that it shows. */
  root: string;
  path: string;
}

const TAGS = ["UUID", "LABEL", "PARTUUID", "PARTLABEL"];

/** The topmost mount at a path, with the other names that its source goes by. */
export function mountedAt(path: string): { mounted: Mounted; aliases: string[] } | undefined {
  const rows = readRows();
  const row = rows.findLast((it) => it.path === path && it.type !== "autofs");
  if (!row) return undefined;
  const { source, type, options } = row;
  const origins = rows
    .filter(
      (it) =>
        it !== row && it.device === row.device && !relative(it.root, row.root).startsWith(".."),
    )
    .map((it) => join(it.path, relative(it.root, row.root)));

  const [origin] = origins;
  if (row.root !== "/" && origin !== undefined && type !== "btrfs") {
    const flags = options.filter((option) => /^(?:r[ow]|no(?:suid|dev|exec|atime))$/.test(option));
    const mounted = { source: origin, type: "none", options: ["bind", ...flags] };
    return { mounted, aliases: origins };
  }
  const image = textIfThere(`/sys/block/${basename(source)}/loop/backing_file`)?.trimEnd();
  const mounted = { source: image ?? source, type, options };
  return { mounted, aliases: [source, ...namesOfDevice(source), ...origins] };
}

/** The places within a folder where something else is mounted, outer ones first. */
export function mountsBelow(folder: string): string[] {
  const paths = readRows().flatMap(({ path, type }) => (type === "autofs" ? [] : path));
  return [...new Set(paths.filter((path) => path.startsWith(`${folder}/`)))].sort();
}

function readRows(): Row[] {
  const lines = readFileSync("/proc/self/mountinfo", "utf8").trimEnd().split("\n");
  return lines.map((line) => {
    const fields = line.split(" ").map(unescaped);
    const [, , device = "", root = "", path = "", own = ""] = fields;
    const [type = "", source = "", shared = ""] = fields.slice(fields.indexOf("-", 6) + 1);
    const ofFileSystem = splitOptions(shared).filter((option) => option !== "rw");
    const all = new Set([...splitOptions(own), ...ofFileSystem]);
    if (all.has("ro")) all.delete("rw");
    return { device, root, path, type, source, options: [...all] };
  });
}

/** The links that udev and LVM keep for a device, and the tags that they stand for. */
function namesOfDevice(source: string): string[] {
  const device = source.startsWith("/dev/") ? realPathOf(source) : undefined;
  if (device === undefined) return [];
  const folders = [
    ...namesOnHost("/dev/disk").map((name) => `/dev/disk/${name}`),
    ...namesOnHost("/dev").flatMap((name) => (/^(?:fd|shm)$/.test(name) ? [] : `/dev/${name}`)),
  ];
  return folders.flatMap((folder) => {
    const tag = TAGS.find((it) => folder === `/dev/disk/by-${it.toLowerCase()}`);
    return namesOnHost(folder)
      .filter((name) => realPathOf(join(folder, name)) === device)
      .flatMap((name) => [join(folder, name), ...(tag ? [`${tag}=${name}`] : [])]);
  });
}

function realPathOf(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}
