import { createReadStream, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { stepHolderOf } from "../kinds/index.ts";
import { LIMITS, MAX_PROBLEMS_REPORTED } from "../limits.ts";
import type { TendObject } from "../object.ts";
import { Problem, systemCodeOf, type ProblemData } from "../problem.ts";
import { objectsIn, readWrittenObject } from "./document.ts";
import { FileCollector, statIfAny } from "./files.ts";
import { COMPANION_FOLDERS, isYamlName } from "./places.ts";
import { ROLE_FOLDERS, ROLES } from "./roles.ts";
import { decodeText, withPlainLines } from "./text.ts";
import { readYamlFile } from "./yaml.ts";

export const STANDARD_INPUT = "<stdin>";

export interface Manifests {
  objects: TendObject[];
  /** The contents of the TaskBooks' files, by digest. */
  contents: ReadonlyMap<string, Buffer>;
  /** The text of each manifest file, to show the line of a problem. */
  texts: Map<string, string>;
  problems: ProblemData[];
}

/** Reads files, folders and `-`. It goes on past a bad file or object, to find all problems. */
export async function loadManifests(
  paths: string[],
  namespace?: string,
  readYaml = readYamlFile,
): Promise<Manifests> {
  const collector = new FileCollector();
  const { contents } = collector;
  const manifests: Manifests = { objects: [], contents, texts: new Map(), problems: [] };
  /** With its file, if that was only found in a folder, and holds no object. */
  const ofOtherFiles = new Map<ProblemData, string>();
  const noteProblems = (error: unknown): void => {
    if (!(error instanceof Problem)) throw error;
    manifests.problems.push(...error.all);
  };

  for (const file of manifestFiles(paths, noteProblems)) {
    const [objectsBefore, problemsBefore] = [manifests.objects.length, manifests.problems.length];
    try {
      const text = withPlainLines(decodeText(await readBounded(file), file));
      manifests.texts.set(file, text);
      const { documents, problems } = readYaml(text, file);
      const enough = manifests.problems.length + MAX_PROBLEMS_REPORTED;
      manifests.problems.push(...problems);
      for (const document of documents.flatMap(objectsIn)) {
        if (manifests.problems.length >= enough) break;
        try {
          const object = readWrittenObject(document, namespace);
          const holder = stepHolderOf(object);
          if (holder) object.files ??= collector.collect(holder, dirname(file));
          else object.files ??= collector.collectListed(object, dirname(file));
          manifests.objects.push(object);
        } catch (error) {
          noteProblems(error);
        }
      }
    } catch (error) {
      noteProblems(error);
    }
    if (manifests.objects.length > objectsBefore || paths.includes(file)) continue;
    for (const problem of manifests.problems.slice(problemsBefore))
      ofOtherFiles.set(problem, resolve(file));
  }
  // Such as the package.json of a Function's source.
  manifests.problems = manifests.problems.filter(
    (it) => !collector.listed.has(ofOtherFiles.get(it) ?? ""),
  );

  if (manifests.objects.length === 0 && manifests.problems.length === 0) {
    manifests.problems.push({
      code: "NotFound",
      message: `found no objects in ${paths.join(", ")}`,
      remedy: "Name a manifest, or a folder that holds .yaml, .yml or .json files.",
    });
  }
  return manifests;
}

/** A file that is named twice, or reached through a link as well, is read once. */
function manifestFiles(paths: string[], noteProblems: (error: unknown) => void): string[] {
  const seen = new Set<string>();
  const filesAt = (path: string): string[] => {
    const stats = statSync(path);
    // A pipe, as in `-f <(...)`, has no real path.
    const identity = stats.isDirectory() || stats.isFile() ? realpathSync(path) : path;
    if (seen.has(identity)) return [];
    seen.add(identity);
    return stats.isDirectory() ? manifestsWithin(path).flatMap(visit) : [path];
  };
  const visit = (path: string): string[] => {
    try {
      return readable(path, () => filesAt(path));
    } catch (error) {
      noteProblems(error);
      return [];
    }
  };
  return [...new Set(paths)].flatMap((path) => (path === "-" ? [STANDARD_INPUT] : visit(path)));
}

function manifestsWithin(folder: string): string[] {
  const isRole = basename(dirname(resolve(folder))) === ROLES;
  const companions = [...COMPANION_FOLDERS, ...(isRole ? ROLE_FOLDERS.keys() : [])];
  const isWanted = (name: string): boolean => {
    if (name.startsWith(".")) return false;
    const isFolder = statIfAny(join(folder, name))?.isDirectory();
    return isFolder ? !companions.includes(name) : isYamlName(name);
  };
  const names = readdirSync(folder).sort();
  return names.filter(isWanted).map((name) => join(folder, name));
}

async function readBounded(file: string): Promise<Buffer> {
  const refuseIfOver = (bytes: number): void => {
    if (bytes <= LIMITS.manifestBytes) return;
    throw new Problem({
      code: "LimitExceeded",
      at: { file, line: 1, column: 1 },
      message: "a manifest file may hold at most 16 MiB",
      remedy: "Split it, or move large contents into files/.",
    });
  };

  if (file !== STANDARD_INPUT && statSync(file).isFile()) {
    refuseIfOver(statSync(file).size);
    return readable(file, () => readFileSync(file));
  }
  const stream = file === STANDARD_INPUT ? process.stdin : createReadStream(file);
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of stream as AsyncIterable<Buffer>) {
    chunks.push(chunk);
    refuseIfOver((size += chunk.length));
  }
  return Buffer.concat(chunks);
}

/** One file that the user named, or standard input. */
export async function readText(file: string): Promise<string> {
  if (file !== STANDARD_INPUT)
    readable(file, () => statSync(file).isDirectory() && readFileSync(file));
  return decodeText(await readBounded(file), file);
}

function readable<Result>(path: string, read: () => Result): Result {
  try {
    return read();
  } catch (cause) {
    const code = systemCodeOf(cause);
    if (code === undefined) throw cause;
    const message = code === "ENOENT" ? `${path} does not exist` : `cannot read ${path} (${code})`;
    const remedy = "Check the path, and that this user may read it.";
    throw new Problem({ code: "MissingFile", message, remedy, cause });
  }
}
