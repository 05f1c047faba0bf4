import { posix } from "node:path";
import {
  EXECUTABLES,
  folderPlacesOf,
  FROM_MANIFEST,
  isYamlName,
  placesOf,
  shownPathOf,
  type Outlook,
} from "../../apis/manifests/places.ts";
import { rootOf, withinRoot } from "../../apis/manifests/repository-includes.ts";
import { ROLE_FOLDERS, roleOf, withinHome } from "../../apis/manifests/roles.ts";
import { decodeText } from "../../apis/manifests/text.ts";
import { readYaml } from "../../apis/manifests/yaml.ts";
import { Problem } from "../../apis/problem.ts";
import { isStandardPlace, STANDARD_TASKBOOKS } from "../../apis/standard-taskbooks.ts";
import { didYouMean, nearest } from "../../apis/suggest.ts";
import type { Sourced } from "../../apis/values/source.ts";
import type { Read, TaskBookFiles } from "../job.ts";
import type { ShippedFile } from "../module/module.ts";
import type { Template } from "../template/contract.ts";
import { compileTemplate } from "../template/index.ts";

export type Folder = "templates" | "files" | "steps" | "vars";

/** Paths can come from templates, so there may be no end of them. */
const MOST_REMEMBERED = 1000;
const remembered = new WeakMap<Outlook, Map<string, readonly string[]>>();

function rememberedPlacesOf(path: string, folder: Folder, outlook: Outlook): readonly string[] {
  const known = remembered.get(outlook) ?? new Map<string, readonly string[]>();
  const key = `${folder}/${path}`;
  const places = known.get(key) ?? placesOf(path, folder, outlook);
  if (known.size >= MOST_REMEMBERED) known.clear();
  remembered.set(outlook, known.set(key, places));
  return places;
}

/** A TaskBook's files, with each template compiled once. */
export class BookFiles {
  readonly outlook: Outlook;
  private readonly files: TaskBookFiles;
  private readonly shared: { templates: Map<string, Template>; paths?: string[]; roles?: string[] };

  constructor(
    files: TaskBookFiles,
    outlook = FROM_MANIFEST,
    shared: BookFiles["shared"] = { templates: new Map() },
  ) {
    this.files = files;
    this.outlook = outlook;
    this.shared = shared;
  }

  /** The same files, as other steps see them. */
  within(outlook = this.outlook): BookFiles {
    return outlook === this.outlook ? this : new BookFiles(this.files, outlook, this.shared);
  }

  /** Every place that it tries is a read. */
  find(path: string, folder: Folder, reads: Set<Read>): string | undefined {
    const places = rememberedPlacesOf(path, folder, this.outlook);
    if (places.length === 0) throw outside(path, folder);
    return places.find((candidate) => {
      reads.add(`file:${candidate}`);
      return this.files.has(candidate);
    });
  }

  /** The files that a path could mean as well as the one that it does. */
  hiddenBy(found: string, path: string, folder: Folder): string[] {
    const places = rememberedPlacesOf(path, folder, FROM_MANIFEST);
    return places[0] === found ? places.slice(1).filter((it) => this.files.has(it)) : [];
  }

  require(path: string, folder: Folder, reads: Set<Read>): string {
    const found = this.find(path, folder, reads);
    if (found !== undefined) return found;

    const names = this.names(new Set()).map((known) => withinHome(known).replace(`${folder}/`, ""));
    const guess = nearest(path, names);
    const isOwn = guess !== undefined && !isStandardPlace(guess);
    if (!isOwn && placesOf(path, folder).some(isStandardPlace)) throw noStandardTaskBook(path);
    throw new Problem({
      code: "MissingFile",
      message: `there is no file "${path}" ${this.whereabouts(folder)}`,
      remedy: isOwn
        ? `Did you mean "${guess}"?`
        : `Create ${this.nameOf(`${this.outlook.roots[0] ?? ""}${folder}/${path}`)}.`,
    });
  }

  /** That file of variables, or those under a folder of that name, in order. */
  variableFiles(path: string, reads: Set<Read>): string[] {
    const found = this.find(path, "vars", reads);
    if (found !== undefined) return [found];
    // Only those folders travel whole.
    const folders = (path === "" ? [] : placesOf(`${path}/`, "vars", this.outlook)).filter(
      (it) => ROLE_FOLDERS.get(withinHome(it).split("/")[0] ?? "") === "vars",
    );
    const lists = folders.map((folder) => this.under(folder, reads).filter(isYamlName));
    return lists.find((it) => it.length > 0) ?? [this.require(path, "vars", reads)];
  }

  /** The files whose places start so. */
  under(prefix: string, reads: Set<Read>): string[] {
    return startingWith(prefix, this.list(reads));
  }

  /** Where a file was looked for, to say that it is not there. */
  whereabouts(folder: Folder): string {
    const role = roleOf(this.outlook.roots[0] ?? "");
    const general = `beside the manifest or in ${folder}/`;
    return role === "" ? general : `in ${withinRoot(role)}${folder}/, ${general}`;
  }

  /** All files under a folder, which is beside the manifest or in `files/`. */
  tree(path: string, reads: Set<Read>): ShippedFile[] {
    if (placesOf(path, "files").length === 0) throw outside(path, "files");
    const under = (place: string): string[] => this.under(`${place}/`, reads);
    const place = folderPlacesOf(path, this.outlook).find((it) => under(it).length > 0);
    if (place === undefined) {
      throw new Problem({
        code: "MissingFile",
        message: `there is no folder "${path}" with files in it, ${this.whereabouts("files")}`,
        remedy: `Name a folder within ${this.nameOf("files")}/.`,
      });
    }
    const root = rootOf(`${place}/`);
    reads.add(`file:${root}${EXECUTABLES}`);
    const listing = this.has(root + EXECUTABLES) ? this.read(root + EXECUTABLES).toString() : "[]";
    const executables = new Set((JSON.parse(listing) as string[]).map((it) => root + it));
    return under(place).map((found) => {
      reads.add(`file:${found}`);
      const name = found.slice(place.length + 1);
      if (name.split("/").some((part) => /^\.{0,2}$/.test(part))) throw outside(found, "files");
      return { path: name, content: this.read(found), isExecutable: executables.has(found) };
    });
  }

  list(reads: Set<Read>): readonly string[] {
    reads.add("files");
    return (this.shared.paths ??= this.files.list().filter((it) => withinRoot(it) !== EXECUTABLES));
  }

  /** The folders of all roles. */
  get roles(): readonly string[] {
    this.shared.roles ??= [...new Set(this.list(new Set()).map(roleOf))].filter((it) => it !== "");
    return this.shared.roles;
  }

  /** The paths that steps here can name. */
  names(reads: Set<Read>): readonly string[] {
    const roots = ["", ...this.outlook.roots];
    const visible = this.list(reads).filter((path) => roots.includes(rootOf(path)));
    return [...new Set(visible.map(withinRoot))].sort();
  }

  /** Of those paths, the folders in which lookups search before the manifest's. */
  get roleFolders(): string[] {
    const { roots, beside = "" } = this.outlook;
    const roles = roots.filter((root) => roleOf(root) !== "");
    const near = roleOf(`${beside}/`) === "" ? [] : [`${beside}/`];
    return [...roles, ...near].map(withinRoot);
  }

  has(path: string): boolean {
    return this.files.has(path);
  }

  text(found: string): string {
    return decodeText(this.files.read(found), this.nameOf(found));
  }

  read(found: string): Buffer {
    return this.files.read(found);
  }

  template(found: string): Template {
    let template = this.shared.templates.get(found);
    if (!template) {
      const file = this.nameOf(found);
      const at = { file, line: 1, column: 1 };
      template = compileTemplate(this.text(found), {
        at,
        isFile: true,
        folder: posix.dirname(found),
      });
      this.shared.templates.set(found, template);
    }
    return template;
  }

  /** Its one document, or undefined if it is empty. */
  yaml(found: string): Sourced | undefined {
    const [first, second] = readYaml(this.text(found), this.nameOf(found));
    if (!second) return first;
    throw new Problem({
      code: "InvalidValue",
      at: second.at,
      message: "this file may hold only one YAML document",
      remedy: 'Remove the "---" above, or split the file.',
    });
  }

  /** As a problem in it is shown. */
  nameOf(path: string): string {
    return shownPathOf(path, this.files.folder);
  }
}

function startingWith(prefix: string, sorted: readonly string[]): string[] {
  let [start, end] = [0, sorted.length];
  while (start < end) {
    const middle = (start + end) >> 1;
    if ((sorted[middle] ?? "") < prefix) start = middle + 1;
    else end = middle;
  }
  while (sorted[end]?.startsWith(prefix)) end += 1;
  return sorted.slice(start, end);
}

function noStandardTaskBook(path: string): Problem {
  if (STANDARD_TASKBOOKS.includes(path)) {
    return new Problem({
      code: "MissingFile",
      message: `${path} did not travel with this TaskBook, as no include spells out its "tend/"`,
      remedy: 'Write the path as "tend/{{ name }}".',
    });
  }
  return new Problem({
    code: "MissingFile",
    message: `"${path}" is neither a standard TaskBook nor a file beside the manifest or in steps/`,
    remedy: didYouMean(path.replace(/\.ya?ml$/, ""), STANDARD_TASKBOOKS),
  });
}

export function outside(path: string, folder: Folder): Problem {
  return new Problem({
    code: "Refused",
    message: `"${path}" is outside the TaskBook's folder`,
    remedy: `Put the file beside the manifest or in ${folder}/ there, and name it from there.`,
  });
}
