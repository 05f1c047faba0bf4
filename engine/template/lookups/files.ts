// Lookups of the TaskBook's own files. Paths start at the folders of roles, then at the manifest's.
import { isUtf8 } from "node:buffer";
import { Problem } from "../../../apis/problem.ts";
import { type Context, filesOf } from "../contract.ts";
import { joinPath, normalisePath } from "../filters/paths.ts";
import { stripEnd, stripStart } from "../python/text.ts";
import { globPattern } from "../regex/glob.ts";
import { compilePattern } from "../regex/pattern.ts";
import { spend, spendOnText } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asDict, asItems, asText } from "../runtime/expect.ts";
import { isMapping, isTruthy, type Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { settleValue } from "../runtime/settle.ts";

const SEARCHED_FOLDERS = ["files/", "", "templates/", "vars/", "steps/"];

function missing(paths: string[], folder: string): Problem {
  return new Problem({
    code: "MissingFile",
    message: `there is no file "${paths.join('" or "')}" in the TaskBook`,
    remedy: `Put it beside the manifest, or in ${folder}/ there.`,
  });
}

/** Refuses a path of the host, which would otherwise pass for a file that is not there. */
export function pathIn({ roleFolders = [] }: Context, term: Item): string {
  const path = normalisePath(asText(term));
  const leadsOut = roleFolders.length === 0 && /^\.\.(?:\/|$)/.test(path);
  if (!leadsOut && !/^[/~]/.test(path)) return path;
  throw new Problem({
    code: "Refused",
    message: `"${path}" is outside the TaskBook's folder`,
    remedy: 'Put the file in files/ there, or read the host\'s in a "read" step with "register".',
  });
}

export function readText(context: Context, path: string): string {
  const bytes = context.readFile(path);
  if (!bytes) throw missing([path], "files");
  spendOnText(bytes.length);
  if (isUtf8(bytes)) return bytes.toString();
  throw fault(`"${path}" is not text in UTF-8`, "Ship binary content as a file's source instead.");
}

function renderFile(context: Context, path: string, extra: Item): string {
  const template = context.loadTemplate(path);
  if (!template) throw missing([path], "templates");
  const vars = asDict(extra);
  return template.render({
    ...filesOf(context),
    lookup: (name) => (vars.has(name) ? settleValue(vars.get(name) ?? null) : context.lookup(name)),
    names: () => [...vars.keys(), ...context.names()],
  });
}

/** As in Ansible, only the last part of the path may have wildcards. */
function glob(context: Context, path: string): string[] {
  const cut = path.lastIndexOf("/") + 1;
  const name = globPattern(path.slice(cut));
  const pattern = compilePattern(`(?s)(?!.*/)${path[cut] === "." ? "" : "(?!\\.)"}${name}`);
  const paths = context.filePaths();
  spend(paths.length);
  const lists = searched(context, ["files/", ""]).map((root) => {
    const folder = `${normalisePath(root + path.slice(0, cut))}/`.replace(/^\.\//, "");
    return paths.filter(
      (it) => it.startsWith(folder) && pattern.fullMatch(it.slice(folder.length)),
    );
  });
  return lists.find((list) => list.length > 0) ?? [];
}

function searched({ roleFolders = [] }: Context, folders: string[]): string[] {
  return [...roleFolders, ""].flatMap((root) => folders.map((folder) => root + folder));
}

interface Search {
  candidates: string[];
  maySkip: boolean;
}

function searchOf(terms: readonly Item[], options: Item): Search {
  const search: Search = { candidates: [], maySkip: false };
  for (const term of terms.length > 0 ? terms.flat(2) : [options]) {
    const settings = asDict(isMapping(term) ? term : options);
    const listed = (name: string, separator: RegExp): string[] =>
      [settings.get(name) ?? []].flat().flatMap((item) => asText(item).split(separator));
    const files =
      settings.has("files") || isMapping(term) ? listed("files", /[,;]/) : [asText(term)];
    const folders = listed("paths", /[,:;]/);
    for (const folder of folders.length > 0 ? folders : [""]) {
      spend(files.length);
      for (const file of files) search.candidates.push(joinPath([folder, file]));
    }
    search.maySkip = isTruthy(settings.get("skip") ?? false);
  }
  return search;
}

function firstFound(context: Context, { candidates, maySkip }: Search, options: Item): string[] {
  const only = asDict(options).get("folder");
  const folders = searched(
    context,
    only === undefined ? SEARCHED_FOLDERS : [`${asText(only)}/`, ""],
  );
  const paths = new Set(context.filePaths());
  spend(paths.size);
  for (const candidate of candidates) {
    const path = pathIn(context, candidate);
    const places = folders.map((it) => normalisePath(it + path));
    const found = places.find((place) => paths.has(place));
    if (found !== undefined) return [found];
  }
  if (maySkip) return [];
  throw missing(candidates, "files");
}

export function fileLookups(context: Context): Builtins {
  const pathsIn = (terms: Item): string[] => asItems(terms).map((it) => pathIn(context, it));
  return {
    file: [
      "*terms, lstrip?, rstrip?",
      (terms, stripsStart = false, stripsEnd = true) =>
        pathsIn(terms)
          .map((path) => readText(context, path))
          .map((text) => (isTruthy(stripsStart) ? stripStart(text) : text))
          .map((text) => (isTruthy(stripsEnd) ? stripEnd(text) : text)),
    ],
    // Text always stays text, so `convert_data` has nothing to decide.
    template: [
      "*terms, template_vars?, convert_data?",
      (terms, vars = new Map()) => pathsIn(terms).map((path) => renderFile(context, path, vars)),
    ],
    fileglob: ["*terms", (terms) => pathsIn(terms).flatMap((path) => glob(context, path))],
    first_found: [
      "*terms, **options",
      (terms, options) => firstFound(context, searchOf(asItems(terms), options), options),
    ],
  };
}
