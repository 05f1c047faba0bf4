// Which files a TaskBook may need, told from its text alone. It errs on the side of too many.
import { Problem } from "../problem.ts";
import { isMap, textOf, textsIn, type Value, type ValueMap } from "../values/value.ts";
import { outlookFrom, placesOfModule, type Outlook } from "./places.ts";
import { roleOf, ROLES } from "./roles.ts";
import { decodeText } from "./text.ts";
import { readYamlFile } from "./yaml.ts";

export interface Mention {
  /** The companion folder for this sort of file. */
  folder: string;
  /** Perhaps a template. Without it, the whole folder is meant. */
  path?: string;
  /** That of the file that mentions it. */
  outlook?: Outlook;
  /** The folder of a role that is meant as a whole, in place of the companion folder. */
  whole?: string;
  /** Whether the path names a folder, which is meant with all that is in it. */
  isTree?: boolean;
  /** Whether OpenTofu may have left its downloads and a state there, which do not travel. */
  isTofu?: boolean;
}

/** The fields of a step, and the parameters of a module, that name a file; and where it also is. */
const STEP_FILES = new Map([
  ["include", "steps"],
  ["loadVars", "vars"],
  ["role", ROLES],
]);
/** In their longer forms, what names that file. */
const NAMING_FIELDS = new Map([
  ["loadVars", "path"],
  ["role", "name"],
]);
const MODULE_FILES = new Map([
  ["template", "templates"],
  ["source", "files"],
  ["keySource", "files"],
]);
const STEP_LISTS = ["steps", "rescue", "always", "handlers"];
/** Maps of a step whose keys the user chooses. */
const DATA_FIELDS = ["vars", "locals", "derive", "set", "log", "output", "params"];

const TEMPLATE_TAG = /\{%[-+]?\s*(?:include|import|from|extends)\b([^%]{0,1000})/g;
const FILE_LOOKUP =
  /\b(?:lookup|query|q)\s*\(\s*["'][\w.]*?(template|file|fileglob|first_found|ini|csvfile)["']([^)]{0,1000})/g;
const STRING = /"([^"\n]+)"|'([^'\n]+)'/g;

export function mentionsInSpec(spec: ValueMap): Mention[] {
  return [{ folder: "vars" }, ...mentionsInSteps(spec), ...mentionsInValue(spec)];
}

/** Whether a file could be an included one. One that is damaged could, so that it is reported. */
export function mayHoldSteps(path: string, content: Buffer): boolean {
  const [document] = documentsIn(path, content);
  return !isMap(document) || document.has("steps") || document.has("handlers");
}

/** `folder` says what the file is used as. One that cannot be read is left for the checker. */
export function mentionsInFile(path: string, content: Buffer, folder: string): Mention[] {
  const isPlaced = folder === "steps" || roleOf(path) !== "";
  return mentionsInContent(path, content, folder).map((mention) =>
    isPlaced && mention.path !== undefined ? { ...mention, outlook: outlookFrom(path) } : mention,
  );
}

function mentionsInContent(path: string, content: Buffer, folder: string): Mention[] {
  if (folder === "files" || folder === "modules") return [];
  if (folder === "vars") return documentsIn(path, content).flatMap(mentionsInValue);
  if (folder !== "steps") return mentionsInText(textIn(path, content));
  return documentsIn(path, content).flatMap((document) => [
    ...mentionsInSteps(document),
    ...mentionsInValue(document),
  ]);
}

function textIn(path: string, content: Buffer): string {
  try {
    return decodeText(content, path);
  } catch (error) {
    if (error instanceof Problem) return "";
    throw error;
  }
}

function documentsIn(path: string, content: Buffer): Value[] {
  return readYamlFile(textIn(path, content), path).documents.map(({ value }) => value);
}

/** `steps` is a step, a list of them, or a map that holds such lists. */
function mentionsInSteps(steps: Value, keysSeen = new Set<string>()): Mention[] {
  if (Array.isArray(steps)) return steps.flatMap((step) => mentionsInSteps(step, keysSeen));
  return mentionsInFields(steps, keysSeen).concat(modulesNamed(steps, keysSeen));
}

function modulesNamed(step: Value, keysSeen: Set<string>): Mention[] {
  const keys = isMap(step) ? [...step.keys()].filter((key) => !keysSeen.has(key)) : [];
  for (const key of keys) keysSeen.add(key);
  return keys.flatMap(placesOfModule).map((path) => ({ folder: "modules", path }));
}

function mentionsInFields(step: Value, keysSeen: Set<string>): Mention[] {
  return [...(isMap(step) ? step : [])].flatMap(([key, part]) => {
    if (STEP_LISTS.includes(key)) return mentionsInSteps(part, keysSeen);
    if (!isMap(part)) return named(STEP_FILES.get(key), part);
    const naming = NAMING_FIELDS.get(key);
    if (naming !== undefined) return named(STEP_FILES.get(key), part.get(naming) ?? null);
    if (DATA_FIELDS.includes(key)) return [];
    // What a Repository's steps do is not known here, and their params may name any of these.
    if (key === "include")
      return isMap(step) && step.has("vars") ? [{ folder: "templates" }, { folder: "files" }] : [];
    const mentions = [...part].flatMap(([name, value]) => named(MODULE_FILES.get(name), value));
    if (key === "opentofu") return mentions.map((it) => ({ ...it, isTree: true, isTofu: true }));
    return key === "directory" ? mentions.map((it) => ({ ...it, isTree: true })) : mentions;
  });
}

function named(folder: string | undefined, value: Value): Mention[] {
  const path = textOf(value);
  if (folder === undefined || path === undefined) return [];
  // The rest of the templates are what it may include.
  return [{ folder, path }, ...(folder === "templates" ? [{ folder }] : [])];
}

function mentionsInValue(value: Value): Mention[] {
  return textsIn(value).flatMap(mentionsInText);
}

function mentionsInText(text: string): Mention[] {
  if (!text.includes("{%") && !text.includes("(")) return [];
  const tags = Array.from(text.matchAll(TEMPLATE_TAG), ([, rest]) => ({
    folder: "templates",
    rest,
  }));
  const lookups = Array.from(text.matchAll(FILE_LOOKUP)).flatMap(([, name, rest]) => {
    const others = name === "first_found" ? ["templates", "steps"] : [];
    return [name === "template" ? "templates" : "files", ...others].map((folder) => ({
      folder,
      rest,
    }));
  });
  // A name may be only part of an expression, so the whole folder goes too.
  return [...tags, ...lookups].flatMap(({ folder, rest = "" }) => [
    ...Array.from(rest.matchAll(STRING), ([, double, single]) => ({
      folder,
      path: double ?? single,
    })),
    { folder },
  ]);
}
