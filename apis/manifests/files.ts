import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { join, posix, resolve } from "node:path";
import { digestOf } from "../digest.ts";
import { kindNamed } from "../kinds/index.ts";
import { LIMITS } from "../limits.ts";
import { sourcedSpec, type TendObject } from "../object.ts";
import { messageOf, Problem, systemCodeOf } from "../problem.ts";
import {
  isStandardPlace,
  STANDARD_TASKBOOKS,
  standardFileAt,
  standardPlacesOf,
} from "../standard-taskbooks.ts";
import type { Sourced } from "../values/source.ts";
import { quoted, textOf } from "../values/value.ts";
import { mayHoldSteps, mentionsInFile, mentionsInSpec, type Mention } from "./mentions.ts";
import { COMPANION_FOLDERS, EXECUTABLES, folderPlacesOf, isYamlName } from "./places.ts";
import { listedPath, placesOf } from "./places.ts";
import { ROLE_FOLDERS, ROLES, withinHome } from "./roles.ts";
import { Wildcard } from "./wildcards.ts";

/** Gathers the files that travel with TaskBooks, reading each once. */
export class FileCollector {
  /** By digest. */
  readonly contents = new Map<string, Buffer>();
  /** The absolute paths of those that objects have listed. */
  readonly listed = new Set<string>();
  private readonly digests = new Map<string, string>();
  /** Many TaskBooks may share a file, which is then parsed once. */
  private readonly mentions = new Map<string, Mention[]>();

  /** Returns the digest of each file, by its path. One that is missing is left for the checker. */
  collect(taskBook: TendObject, folder: string): Record<string, string> {
    return gathered(taskBook, () => this.follow(taskBook, folder));
  }

  /** For a kind that lists its files. They keep the paths that it gives, wherever they are found. */
  collectListed(object: TendObject, folder: string): Record<string, string> | undefined {
    const { filesIn, leavesOut } = kindNamed(object.kind);
    const list = filesIn === undefined ? undefined : sourcedSpec(object).get(filesIn);
    if (!list) return undefined;
    return gathered(object, () => {
      const files = new Map<string, string>();
      const entries = Array.isArray(list.value) ? list.items() : [list];
      const paths = new Map(entries.flatMap((entry) => filesListed(folder, entry, leavesOut)));
      let bytes = 0;
      for (const [file, path] of paths) {
        bytes += statSync(path).size;
        if (bytes > LIMITS.taskBookFileBytes) throw tooLarge(object, file);
        files.set(file, this.read(path));
        this.listed.add(resolve(path));
      }
      this.noteExecutables(files, (file) => paths.get(file) ?? "");
      return files;
    });
  }

  /** Takes the files that the TaskBook mentions, then those that they mention. */
  private follow(taskBook: TendObject, folder: string): Map<string, string> {
    const files = new Map<string, string>();
    const mentions = new Map<string, Mention>();
    const followed = new Set<string>();
    const note = (mention: Mention): unknown => mentions.set(JSON.stringify(mention), mention);
    const pathOf = (file: string): string =>
      isStandardPlace(file) ? standardFileAt(file) : join(folder, file);
    let bytes = 0;

    mentionsInSpec(taskBook.spec).forEach(note);
    for (const mention of mentions.values()) {
      if (mention.folder === ROLES) {
        foldersOfRoles(folder, mention.path ?? "").forEach(note);
        continue;
      }
      if (isTemplate(mention.path)) note({ folder: mention.folder });
      for (const file of [...filesMeant(folder, mention), ...standardFilesMeant(mention)]) {
        if (!files.has(file)) bytes += statSync(pathOf(file)).size;
        if (bytes > LIMITS.taskBookFileBytes) throw tooLarge(taskBook, file);
        const digest = this.read(pathOf(file));
        files.set(file, digest);

        const use = `${mention.folder}:${file}`;
        if (!followed.has(use)) this.mentionsIn(file, digest, mention.folder).forEach(note);
        followed.add(use);
      }
    }

    if ([...mentions.values()].some(({ isTree }) => isTree)) this.noteExecutables(files, pathOf);
    return files;
  }

  private noteExecutables(files: Map<string, string>, pathOf: (file: string) => string): void {
    const isExecutable = (file: string): boolean => (statSync(pathOf(file)).mode & 0o100) > 0;
    const executables = [...files.keys()].filter(isExecutable).sort();
    if (executables.length > 0) {
      files.set(EXECUTABLES, this.keep(Buffer.from(JSON.stringify(executables))));
    }
  }

  private mentionsIn(file: string, digest: string, folder: string): Mention[] {
    const key = JSON.stringify([file, digest, folder]);
    const content = this.contents.get(digest) ?? Buffer.alloc(0);
    const mentions = this.mentions.get(key) ?? mentionsInFile(file, content, folder);
    this.mentions.set(key, mentions);
    return mentions;
  }

  private keep(content: Buffer): string {
    const digest = digestOf(content);
    this.contents.set(digest, content);
    return digest;
  }

  private read(path: string): string {
    let digest = this.digests.get(path);
    if (digest === undefined) {
      digest = this.keep(readFileSync(path));
      this.digests.set(path, digest);
    }
    return digest;
  }
}

function gathered(object: TendObject, gather: () => Map<string, string>): Record<string, string> {
  try {
    return Object.fromEntries([...gather()].sort(([a], [b]) => (a < b ? -1 : 1)));
  } catch (cause) {
    if (systemCodeOf(cause) === undefined) throw cause;
    throw new Problem({
      code: "MissingFile",
      at: sourcedSpec(object).at,
      message: `cannot read a file of this ${object.kind}: ${messageOf(cause)}`,
      remedy: "Check that this user may read it.",
      cause,
    });
  }
}

/** Each with where it is on this machine. An entry that is no such path is left to the schema. */
function filesListed(
  root: string,
  entry: Sourced,
  leftOut?: RegExp,
): [file: string, path: string][] {
  const listed = listedPath(textOf(entry.value) ?? "");
  if (listed === undefined) return [];
  for (const base of [root, join(root, "files")]) {
    const files = filesUnder(base, listed).filter((file) => !leftOut?.test(file));
    if (files.length > 0) return files.map((file) => [file, join(base, file)]);
  }
  throw new Problem({
    code: "MissingFile",
    at: entry.at,
    message: `there is no file ${quoted(listed)}, nor a folder of files`,
    remedy: "Put it beside the manifest, or in files/ there.",
  });
}

function isTemplate(path: string | undefined): boolean {
  return /\{[{%]/.test(path ?? "");
}

/** A role travels whole. A name that is a template takes all that it could become. */
function foldersOfRoles(root: string, name: string): Mention[] {
  const wildcard = new Wildcard(name);
  const isThere = statIfAny(join(root, ROLES))?.isDirectory();
  const names = (isThere ? readdirSync(join(root, ROLES)) : []).filter(
    (it) => wildcard.matches(it) && !it.startsWith("."),
  );
  return names.flatMap((role) =>
    [...ROLE_FOLDERS].map(([own, folder]) => ({ folder, whole: `${ROLES}/${role}/${own}` })),
  );
}

/**
 * A path that is written out takes that file. One that is a template takes, besides its companion
 * folder, the other files that it could become, if it has any text of its own to go by.
 */
function filesMeant(root: string, mention: Mention): string[] {
  const { path, folder, outlook, whole = folder, isTree, isTofu } = mention;
  if (path === undefined) return filesUnder(root, whole);
  if (isTree) {
    const places = isTemplate(path) ? [] : folderPlacesOf(path, outlook);
    const files = places.flatMap((place) => filesUnder(root, place));
    return isTofu ? configurationAmong(files, root) : files;
  }
  const places = placesOf(path, folder, outlook).filter((place) => !isStandardPlace(place));
  if (!isTemplate(path)) {
    const there = places.filter((place) => statIfAny(join(root, place))?.isFile());
    // `web.yaml` is often the name of both a manifest and its variables.
    const isManifest = (place: string): boolean =>
      !withinHome(place).startsWith(`${folder}/`) && isManifestFile(join(root, place));
    const mayBeManifest = there.length === 1 && (folder === "files" || folder === "templates");
    return there.filter((place) => mayBeManifest || !isManifest(place));
  }

  const others = new Wildcard(path).isVague
    ? []
    : places.filter((it) => !it.startsWith(`${folder}/`));
  const fits = (file: string): boolean =>
    folder !== "steps" || mayHoldSteps(file, readFileSync(join(root, file)));
  return others.flatMap((place) => filesMatching(root, place)).filter(fits);
}

/** To leave a state behind silently would have all that is in it made a second time. */
function configurationAmong(files: string[], root: string): string[] {
  const own = files.filter((file) => !/(^|\/)\.terraform\/|\.tfstate\..*backup$/.test(file));
  const state = own.find((file) => file.endsWith(".tfstate"));
  if (state === undefined) return own;
  throw new Problem({
    code: "Refused",
    message: `${join(root, state)} is a state, which would travel with the TaskBook unencrypted`,
    remedy: 'Store it with "tend opentofu push NAME FILE", and take it out of the folder.',
  });
}

function standardFilesMeant({ path = "", folder }: Mention): string[] {
  if (folder !== "steps" || standardPlacesOf(path).length === 0) return [];
  const wildcard = new Wildcard(path);
  return STANDARD_TASKBOOKS.filter((name) => wildcard.matches(name)).flatMap(standardPlacesOf);
}

/** Outside the companion folders a value stands for part of one name, and never for a manifest's. */
export function filesMatching(root: string, template: string): string[] {
  let paths = [""];
  for (const segment of new Wildcard(template).segments()) {
    paths = paths.flatMap((parent) => {
      const isFolder = statIfAny(join(root, parent))?.isDirectory();
      const names = isFolder ? readdirSync(join(root, parent)) : [];
      const isHidden = (name: string): boolean => name.startsWith(".") && segment.prefix === "";
      const meant = names.filter((name) => segment.matches(name) && !isHidden(name));
      return meant.map((name) => posix.join(parent, name));
    });
  }
  return paths.filter(
    (path) => statIfAny(join(root, path))?.isFile() && !isManifestFile(join(root, path)),
  );
}

export function isManifestFile(path: string): boolean {
  if (!isYamlName(path) || statSync(path).size > LIMITS.manifestBytes) return false;
  // Without the NULs, UTF-16 reads as ASCII.
  return /\bapiVersion\W+v1alpha\b/.test(readFileSync(path, "latin1").replaceAll("\0", ""));
}

/** The files of a companion folder. Links are followed, but not in circles. */
export function filesUnder(root: string, path: string, above: string[] = []): string[] {
  const full = join(root, path);
  const stats = statIfAny(full);
  if (stats?.isFile()) return COMPANION_FOLDERS.includes(path) ? [] : [path];
  if (!stats?.isDirectory()) return [];

  const real = realpathSync(full);
  if (above.includes(real)) return [];
  const names = readdirSync(full).filter((name) => name !== ".git");
  return names.flatMap((name) => filesUnder(root, join(path, name), [...above, real]));
}

/** Undefined for a path that leads nowhere, such as a broken link. */
export function statIfAny(path: string): ReturnType<typeof statSync> {
  try {
    return statSync(path);
  } catch (error) {
    if (systemCodeOf(error) === "EACCES") throw error;
    return undefined;
  }
}

function tooLarge(object: TendObject, file: string): Problem {
  return new Problem({
    code: "LimitExceeded",
    at: sourcedSpec(object).at,
    message: `with ${file}, this ${object.kind}'s files hold more than 64 MiB`,
    remedy: `Have the nodes fetch large files, or give this ${object.kind} a folder of its own.`,
  });
}
