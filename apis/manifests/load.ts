import { createReadStream, readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { LIMITS } from "../limits.ts";
import type { TendObject } from "../object.ts";
import { Problem, systemCodeOf, type ProblemData } from "../problem.ts";
import { objectsIn, readObject } from "./document.ts";
import { COMPANION_FOLDERS, FileCollector } from "./files.ts";
import { decodeText } from "./text.ts";
import { readYaml } from "./yaml.ts";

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
export async function loadManifests(paths: string[], namespace?: string): Promise<Manifests> {
  const collector = new FileCollector();
  const { contents } = collector;
  const manifests: Manifests = { objects: [], contents, texts: new Map(), problems: [] };
  const noteProblems = (error: unknown): void => {
    if (!(error instanceof Problem)) throw error;
    manifests.problems.push(...error.all);
  };

  for (const file of manifestFiles(paths)) {
    try {
      const text = decodeText(await readBounded(file), file);
      manifests.texts.set(file, text);
      for (const document of readYaml(text, file).flatMap(objectsIn)) {
        try {
          const object = readObject(document, namespace);
          if (object.kind === "TaskBook") object.files ??= collector.collect(object, dirname(file));
          manifests.objects.push(object);
        } catch (error) {
          noteProblems(error);
        }
      }
    } catch (error) {
      noteProblems(error);
    }
  }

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
function manifestFiles(paths: string[]): string[] {
  const seen = new Set<string>();
  const visit = (path: string): string[] => {
    const isFolder = readable(path, () => statSync(path)).isDirectory();
    // A pipe, as in `-f <(...)`, has no real path.
    const identity = isFolder || statSync(path).isFile() ? realpathSync(path) : path;
    if (seen.has(identity)) return [];
    seen.add(identity);
    return isFolder ? manifestsWithin(path).flatMap(visit) : [path];
  };
  return [...new Set(paths)].flatMap((path) => (path === "-" ? [STANDARD_INPUT] : visit(path)));
}

function manifestsWithin(folder: string): string[] {
  const isWanted = (name: string): boolean => {
    if (name.startsWith(".")) return false;
    const isFolder = statSync(join(folder, name), { throwIfNoEntry: false })?.isDirectory();
    return isFolder ? !COMPANION_FOLDERS.includes(name) : /\.(ya?ml|json)$/i.test(name);
  };
  const names = readable(folder, () => readdirSync(folder)).sort();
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
