import { readdirSync, readFileSync, realpathSync, statSync } from "node:fs";
import { isAbsolute, join, normalize } from "node:path";
import { digestOf } from "../digest.ts";
import { LIMITS } from "../limits.ts";
import { sourcedSpec, type TendObject } from "../object.ts";
import { messageOf, Problem, systemCodeOf } from "../problem.ts";
import { isMap, textOf, type Value } from "../values/value.ts";

/** Beside a manifest, these hold its TaskBooks' files and no manifests. */
export const COMPANION_FOLDERS = ["files", "templates", "steps", "vars"];

/** The parameters that name a file, and the folder where it is also looked for. */
const FILE_PARAMETERS = new Map([
  ["template", "templates"],
  ["source", "files"],
]);

/** Gathers the files that travel with TaskBooks, reading each once. */
export class FileCollector {
  /** By digest. */
  readonly contents = new Map<string, Buffer>();
  private readonly digests = new Map<string, string>();

  /** Returns the digest of each file, by its path. One that is missing is left for the checker. */
  collect(taskBook: TendObject, folder: string): Record<string, string> {
    const files = new Map<string, string>();
    let bytes = 0;
    try {
      for (const path of wantedPaths(taskBook.spec)) {
        for (const file of filesAt(folder, path)) {
          if (files.has(file)) continue;
          bytes += statSync(join(folder, file)).size;
          if (bytes > LIMITS.taskBookFileBytes) throw tooLarge(taskBook, file);
          files.set(file, this.read(join(folder, file)));
        }
      }
    } catch (cause) {
      if (systemCodeOf(cause) === undefined) throw cause;
      throw new Problem({
        code: "MissingFile",
        at: sourcedSpec(taskBook).at,
        message: `cannot read a file of this TaskBook: ${messageOf(cause)}`,
        remedy: "Check that this user may read it.",
        cause,
      });
    }
    return Object.fromEntries([...files].sort(([a], [b]) => (a < b ? -1 : 1)));
  }

  private read(path: string): string {
    let digest = this.digests.get(path);
    if (digest === undefined) {
      const content = readFileSync(path);
      digest = digestOf(content);
      this.digests.set(path, digest);
      this.contents.set(digest, content);
    }
    return digest;
  }
}

/**
 * A path that is written out takes that file. One that is a template could be any file of its
 * folder, and a template may include any other, so those take the whole folder.
 */
function wantedPaths(spec: Map<string, Value>): Set<string> {
  const paths = new Set(["vars"]);
  const visit = (value: Value, key: string): void => {
    if (Array.isArray(value)) for (const item of value) visit(item, "");
    if (isMap(value)) for (const [partKey, part] of value) visit(part, partKey);

    const text = textOf(value);
    if (text === undefined) return;
    if (/\{%[-+]?\s*(?:include|import|from|extends)\b/.test(text)) paths.add("templates");

    const folder = FILE_PARAMETERS.get(key);
    if (folder === undefined) return;
    const isTemplated = /\{[{%]/.test(text);
    if (isTemplated || key === "template") paths.add(folder);
    if (!isTemplated && staysInside(text)) paths.add(normalize(text)).add(join(folder, text));
  };
  visit([spec.get("steps") ?? null, spec.get("handlers") ?? null, spec.get("vars") ?? null], "");
  return paths;
}

function staysInside(path: string): boolean {
  return !isAbsolute(path) && !path.includes("\0") && !/^\.\.?(\/|$)/.test(normalize(path));
}

/** The file at a path, or the files of a companion folder. Links are followed, but not in circles. */
function filesAt(folder: string, path: string, above: string[] = []): string[] {
  const full = join(folder, path);
  const stats = statIfAny(full);
  if (stats?.isFile()) return [path];
  if (!stats?.isDirectory() || (above.length === 0 && !COMPANION_FOLDERS.includes(path))) return [];

  const real = realpathSync(full);
  if (above.includes(real)) return [];
  const names = readdirSync(full).filter((name) => name !== ".git");
  return names.flatMap((name) => filesAt(folder, join(path, name), [...above, real]));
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

function tooLarge(taskBook: TendObject, file: string): Problem {
  return new Problem({
    code: "LimitExceeded",
    at: sourcedSpec(taskBook).at,
    message: `with ${file}, this TaskBook's files hold more than 64 MiB`,
    remedy: "Have the nodes fetch large files, or give this TaskBook a folder of its own.",
  });
}
