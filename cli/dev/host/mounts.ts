import { readFileSync } from "node:fs";

export interface Mount {
  point: string;
  /** The folder of the file system that is seen at the mount point. */
  root: string;
  type: string;
  options: string[];
}

/** The machine's mounts, without those that a later one covers. */
export function readMounts(): Mount[] {
  const all = readFileSync("/proc/self/mountinfo", "utf8").trimEnd().split("\n").map(parse);
  const isCovered = ({ id, parent, point }: Entry): boolean =>
    all.some((other) => other.parent === id && other.point === point && other.id !== id) ||
    all.some((other) => other.parent === parent && other.point !== point && holds(other, point));
  const isSeen = (entry: Entry): boolean => !isCovered(entry) && isReached(entry);
  const isReached = (entry: Entry): boolean => {
    const parent = all.find(({ id }) => id === entry.parent && id !== entry.id);
    if (!parent) return true;
    return parent.point === entry.point ? isReached(parent) : isSeen(parent);
  };
  return all.filter(isSeen);
}

export function isWithin(folder: string, path: string): boolean {
  return folder === "/" || path === folder || path.startsWith(`${folder}/`);
}

/** The innermost of the folders that hold a path. */
export function innermost(folders: string[], path: string): string {
  const holders = folders.filter((folder) => isWithin(folder, path));
  return holders.sort((a, b) => b.length - a.length)[0] ?? "/";
}

interface Entry extends Mount {
  id: string;
  parent: string;
}

function holds(mount: Mount, path: string): boolean {
  return isWithin(mount.point, path);
}

function parse(line: string): Entry {
  const fields = line.split(" ").map(unescape);
  const [id = "", parent = "", , root = "", point = ""] = fields;
  const [type = "", , options = ""] = fields.slice(fields.indexOf("-") + 1);
  return { id, parent, root, point, type, options: options.split(",") };
}

function unescape(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal: string) =>
    String.fromCharCode(parseInt(octal, 8)),
  );
}
