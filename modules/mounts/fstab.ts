// The lines of /etc/fstab.
import { join } from "node:path";
import { entryFacet } from "../system/files.ts";

export interface Entry {
  source: string;
  path: string;
  type: string;
  options: string[];
  dump: number;
  pass: number;
}

export const FSTAB_ENTRY = entryFacet(
  (line) => fieldsOf(line)?.[1],
  (line) => fieldsOf(line)?.join("\0") ?? "",
);

export function lineOf({ source, path, type, options, dump, pass }: Entry): string {
  const fields = [source, path, type, options.join(",") || "defaults", dump, pass];
  return fields.map((field) => escaped(String(field))).join(" ");
}

export function normalPath(path: string): string {
  return join(path, ".").replace(/(?<=.)\/$/, "");
}

/** The kernel's table of mounts is escaped in the same way. */
export function unescaped(field: string): string {
  return field.replace(/\\([0-7]{3})/g, (_, octal: string) =>
    String.fromCharCode(parseInt(octal, 8)),
  );
}

function escaped(field: string): string {
  return field.replace(
    /[ \t\r\n\\]|^#/g,
    (character) => `\\${character.charCodeAt(0).toString(8).padStart(3, "0")}`,
  );
}

function fieldsOf(line: string): string[] | undefined {
  const words = line.match(/[^ \t]+/g) ?? [];
  const [source = "", path, type = "", options = "defaults", dump = "0", pass = "0"] =
    words.map(unescaped);
  if (path === undefined || words[0]?.startsWith("#")) return undefined;
  return [source, normalPath(path), type, options, dump, pass];
}
