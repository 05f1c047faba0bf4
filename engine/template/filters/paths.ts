// Python's `os.path`, as far as it needs no file system. Node's `path` treats slashes differently.
import { split, stripEnd } from "../python/text.ts";
import { joinText } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asItems, asText } from "../runtime/expect.ts";
import { type Item, tuple } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

function basename(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function dirname(path: string): string {
  const head = path.slice(0, path.lastIndexOf("/") + 1);
  return stripEnd(head, "/") || head;
}

function splitExtension(path: string): Item {
  const name = basename(path).replace(/^\.+/, "");
  const extension = name.includes(".") ? name.slice(name.lastIndexOf(".")) : "";
  return tuple([path.slice(0, path.length - extension.length), extension]);
}

export function joinPath(parts: Item): string {
  const names = (Array.isArray(parts) ? asItems(parts) : [parts]).map(asText);
  if (names.length === 0) throw fault("there are no paths to join", "Give at least one.");
  const lastRoot = names.findLastIndex((name) => name.startsWith("/"));
  const closed = names.map((name, index) =>
    name === "" || name.endsWith("/") || index === names.length - 1 ? name : `${name}/`,
  );
  return joinText(closed.slice(Math.max(0, lastRoot)), "");
}

function namesIn(path: string): string[] {
  return split(path, "/", -1).filter((name) => name !== "" && name !== ".");
}

export function normalisePath(path: string): string {
  // POSIX gives exactly two slashes at the start a meaning of their own.
  const root = /^(?:\/\/(?!\/)|\/|)/.exec(path)?.[0] ?? "";
  const names: string[] = [];
  for (const name of namesIn(path)) {
    const staysAbove = names.length === 0 ? root === "" : names.at(-1) === "..";
    if (name !== ".." || staysAbove) names.push(name);
    else names.pop();
  }
  return root + names.join("/") || ".";
}

function sharedStart(a: string[], b: string[]): string[] {
  const end = a.findIndex((name, index) => name !== b[index]);
  return end < 0 ? a : a.slice(0, end);
}

function relativePath(path: string, start: string): string {
  const [to, from] = [namesIn(normalisePath(path)), namesIn(normalisePath(start))];
  const isMixed = path.startsWith("/") !== start.startsWith("/");
  if (path === "" || isMixed || to[0] === ".." || from[0] === "..") {
    throw fault("the way between these paths depends on the working folder", "Start both with /.");
  }
  const { length } = sharedStart(to, from);
  return [...from.slice(length).map(() => ".."), ...to.slice(length)].join("/") || ".";
}

function commonPath(paths: string[]): string {
  const [root, otherRoot] = new Set(paths.map((path) => (path.startsWith("/") ? "/" : "")));
  if (root === undefined || otherRoot !== undefined) {
    throw fault("these paths have nothing in common", "Give some, all absolute or all relative.");
  }
  return root + paths.map(namesIn).reduce(sharedStart).join("/");
}

/** A drive is `C:` or `\\server\share`. */
function splitDrive(path: string): [drive: string, rest: string] {
  const drive = /^(?:[\\/]{2}[^\\/]*(?:[\\/][^\\/]*)?|[^]:)/u.exec(path)?.[0] ?? "";
  return [drive, path.slice(drive.length)];
}

function splitWindowsPath(path: string): { folder: string; name: string } {
  const [drive, rest] = splitDrive(path);
  const head = rest.slice(0, Math.max(rest.lastIndexOf("/"), rest.lastIndexOf("\\")) + 1);
  return { folder: drive + (stripEnd(head, "\\/") || head), name: rest.slice(head.length) };
}

export const PATH_FILTERS: Builtins = {
  basename: ["path", (path) => basename(asText(path))],
  dirname: ["path", (path) => dirname(asText(path))],
  splitext: ["path", (path) => splitExtension(asText(path))],
  path_join: ["paths", joinPath],
  normpath: ["path", (path) => normalisePath(asText(path))],
  relpath: ["path, start", (path, start) => relativePath(asText(path), asText(start))],
  commonpath: ["paths", (paths) => commonPath(asItems(paths).map(asText))],
  win_basename: ["path", (path) => splitWindowsPath(asText(path)).name],
  win_dirname: ["path", (path) => splitWindowsPath(asText(path)).folder],
  win_splitdrive: ["path", (path) => tuple(splitDrive(asText(path)))],
};
