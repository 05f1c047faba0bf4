// Which files a TaskBook may need, told from its text alone. It errs on the side of too many.
import { posix } from "node:path";
import { Problem } from "../problem.ts";
import { isMap, textOf, type Value, type ValueMap } from "../values/value.ts";
import { decodeText } from "./text.ts";
import { readYamlFile } from "./yaml.ts";

export interface Mention {
  /** The companion folder for this sort of file. */
  folder: string;
  /** Perhaps a template. Without it, the whole folder is meant. */
  path?: string;
  /** The folder of the included file that mentions it. */
  beside?: string;
}

/** The keys that name a file, and the folder where it is also looked for. */
const FILE_KEYS = new Map([
  ["template", "templates"],
  ["source", "files"],
  ["include", "steps"],
  ["loadVars", "vars"],
]);

const TEMPLATE_TAG = /\{%[-+]?\s*(?:include|import|from|extends)\b\s*(?:["']([^"'\n]+)["'])?/g;
const FILE_LOOKUP =
  /\b(?:lookup|query|q)\s*\(\s*["'][\w.]*?(template|file|fileglob|first_found)["'](?:\s*,\s*["']([^"'\n]+)["'])?/g;

export function mentionsInSpec(spec: ValueMap): Mention[] {
  const parts = ["steps", "handlers", "vars"].map((key) => spec.get(key) ?? null);
  return [{ folder: "vars" }, ...mentionsInValue(parts, "", undefined)];
}

/** `folder` says what the file is used as. One that cannot be read is left for the checker. */
export function mentionsInFile(path: string, content: Buffer, folder: string): Mention[] {
  if (folder === "files") return [];
  try {
    const text = decodeText(content, path);
    if (folder !== "steps") return mentionsInText(text);
    const { documents } = readYamlFile(text, path);
    return documents.flatMap(({ value }) => mentionsInValue(value, "", posix.dirname(path)));
  } catch (error) {
    if (error instanceof Problem) return [];
    throw error;
  }
}

function mentionsInValue(value: Value, key: string, beside: string | undefined): Mention[] {
  if (Array.isArray(value)) return value.flatMap((item) => mentionsInValue(item, "", beside));
  if (isMap(value)) return [...value].flatMap(([own, part]) => mentionsInValue(part, own, beside));

  const path = textOf(value);
  if (path === undefined) return [];
  const folder = FILE_KEYS.get(key);
  if (folder === undefined) return mentionsInText(path);
  const mentions = [{ folder, path, beside: key === "include" ? beside : undefined }];
  // The rest of the folder is what "did you mean" chooses from.
  return [...mentions, ...(key === "template" ? [{ folder }] : []), ...mentionsInText(path)];
}

function mentionsInText(text: string): Mention[] {
  if (!text.includes("{%") && !text.includes("(")) return [];
  const tags = Array.from(text.matchAll(TEMPLATE_TAG), ([, path]) => ({
    folder: "templates",
    path,
  }));
  const lookups = Array.from(text.matchAll(FILE_LOOKUP)).flatMap(([, name, path]) => {
    const folders = name === "first_found" ? ["files", "templates", "steps"] : [];
    return [name === "template" ? "templates" : "files", ...folders].map((folder) => ({
      folder,
      path,
    }));
  });
  // The name may be only the start of an expression.
  return [...tags, ...lookups].flatMap((mention) => [mention, { folder: mention.folder }]);
}
