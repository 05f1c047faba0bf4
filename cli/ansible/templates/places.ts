// The special variables that say where a template stands: in which role, collection and file.
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { statIfAny } from "../../../apis/manifests/files.ts";
import { type Code, quote } from "./code.ts";
import type { Rewriter } from "./rewriter.ts";

export function ofPlace(name: string, { setting: { site, form } }: Rewriter): Code | undefined {
  if (site.role !== undefined) {
    if (name === "role_name" || name === "ansible_role_name") return quote(site.role);
    if (name === "ansible_collection_name") return collectionAround(site.at?.file ?? "");
    if (name === "role_path") return quote(`roles/${site.role}`);
  }
  if (form !== "file" || !/^template_(?:full)?path$/.test(name)) return undefined;
  const path = site.at?.file.replace(/^(?:.*\/)?templates\//, "") ?? "";
  const folder = site.role === undefined ? "templates/" : `roles/${site.role}/templates/`;
  return quote(name === "template_path" ? path : folder + path);
}

/** Undefined for the file of a role that is in none. */
function collectionAround(file: string): Code | undefined {
  const top = /^.*(?=\/roles\/)/.exec(resolve(file))?.[0];
  const manifest = join(top ?? "", "galaxy.yml");
  if (top === undefined || !statIfAny(manifest)?.isFile()) {
    const [, namespace, name] = /\/ansible_collections\/(\w+)\/(\w+)$/.exec(top ?? "") ?? [];
    return name === undefined ? undefined : quote(`${namespace}.${name}`);
  }
  const text = readFileSync(manifest, "utf8");
  const field = (key: string): string =>
    new RegExp(`^${key}:\\W*(\\w+)`, "m").exec(text)?.[1] ?? "";
  return quote(`${field("namespace")}.${field("name")}`);
}
