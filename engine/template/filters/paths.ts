// Python's `os.path`, as far as it needs no file system. Node's `path` treats slashes differently.
import { stripEnd } from "../python/text.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asText } from "../runtime/expect.ts";
import { type Item, tuple } from "../runtime/item.ts";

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

function join(parts: Item): string {
  return (Array.isArray(parts) ? parts : [parts]).map(asText).reduce((path, part) => {
    if (part.startsWith("/")) return part;
    return path === "" || path.endsWith("/") ? path + part : `${path}/${part}`;
  }, "");
}

export const PATH_FILTERS: Builtins = {
  basename: ["path", (path) => basename(asText(path))],
  dirname: ["path", (path) => dirname(asText(path))],
  splitext: ["path", (path) => splitExtension(asText(path))],
  path_join: ["paths", join],
};
