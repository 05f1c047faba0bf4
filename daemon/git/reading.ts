// Reads a commit with the loader that `apply -f` uses. This runs in the reader's thread.
import { join, posix } from "node:path";
import { LRUCache } from "lru-cache";
import { digestOf } from "../../apis/digest.ts";
import { TaskBook } from "../../apis/kinds/task-book.ts";
import { MiB } from "../../apis/limits.ts";
import { FileCollector, statIfAny } from "../../apis/manifests/files.ts";
import { loadManifests } from "../../apis/manifests/load.ts";
import { isYamlName } from "../../apis/manifests/places.ts";
import { baseOf } from "../../apis/manifests/repository-includes.ts";
import { checkSpecs } from "../../apis/manifests/check-specs.ts";
import { readYamlFile } from "../../apis/manifests/yaml.ts";
import { referenceTo, type Reference } from "../../apis/object.ts";
import { inOrder, Problem, throwIfAny, type ProblemData } from "../../apis/problem.ts";
import { objectToMessage, type ObjectMessage } from "../../apis/rpc/objects.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { checkOut, type Wanted } from "./checkout.ts";

export interface ManifestsRequest extends Wanted {
  namespace: string;
  /** The digests of objects that need not be sent. */
  known: ReadonlySet<string>;
}

export interface ReadManifests {
  /** A digest stands for all of the message. */
  objects: { reference: Reference; digest: string; message?: ObjectMessage }[];
  contents: Map<string, Uint8Array>;
  warnings: string[];
}

export interface ReadSteps {
  /** Digests, by the path from the file's base. */
  files: Record<string, string>;
  contents: ReadonlyMap<string, Uint8Array>;
}

/** Parsing is nearly all the cost of reading, and most commits change few files. */
const parsed = new LRUCache<string, ReturnType<typeof readYamlFile>>({ maxSize: 8 * MiB });

function parseOnce(text: string, file: string): ReturnType<typeof readYamlFile> {
  const key = digestOf(`${file}\0${text}`);
  const result = parsed.get(key) ?? readYamlFile(text, file);
  parsed.set(key, result, { size: text.length + key.length });
  return result;
}

export async function readManifests(request: ManifestsRequest): Promise<ReadManifests> {
  // The files of a lone manifest are beside it.
  const folder = isYamlName(request.path) ? posix.dirname(request.path) : request.path;
  const { root, submodules } = await checkOut({ ...request, path: folder });
  const path = join(root, request.path);
  if (!statIfAny(path)) throw nothingAt(request.path);
  const { objects, contents, problems } = await loadManifests([path], request.namespace, parseOnce);
  if (objects.length === 0 && problems.every(({ code }) => code === "NotFound")) {
    throw nothingAt(request.path);
  }
  throwIfAny(inOrder([...problems, ...checkSpecs(objects)]).map((it) => fromTop(root, it)));

  const needed = new Set<string>();
  const read = objects.map((object) => {
    const source = object.source && { ...object.source, file: within(root, object.source.file) };
    const message = objectToMessage({ ...object, source });
    const named = { reference: referenceTo(object), digest: digestOf(JSON.stringify(message)) };
    if (request.known.has(named.digest)) return named;
    for (const digest of Object.values(object.files ?? {})) needed.add(digest);
    return { ...named, message };
  });
  return {
    objects: read,
    contents: new Map([...contents].filter(([digest]) => needed.has(digest))),
    warnings: submodules.map((it) => `${it} is a submodule, which is not fetched`),
  };
}

/** A file for `include` and all that it names, as they would travel with a TaskBook beside it. */
export async function readSteps(wanted: Wanted): Promise<ReadSteps | undefined> {
  const base = baseOf(wanted.path) || ".";
  const { root } = await checkOut({ ...wanted, path: base });
  if (!statIfAny(join(root, wanted.path))?.isFile()) return undefined;

  const collector = new FileCollector();
  const spec = mapFromPlain({
    steps: [{ include: posix.relative(`/${base}`, `/${wanted.path}`) }],
  });
  const metadata = { name: "", labels: {}, annotations: {} };
  const files = collector.collect({ kind: TaskBook.name, metadata, spec }, join(root, base));
  return { files, contents: collector.contents };
}

function within(root: string, text: string): string {
  return text.replaceAll(`${root}/`, "");
}

/** With files named from the top of the repository, which is the same on every peer. */
function fromTop(root: string, { code, at, message, remedy }: ProblemData): ProblemData {
  const said = { code, message: within(root, message), remedy: within(root, remedy) };
  return at ? { ...said, at: { ...at, file: within(root, at.file) } } : said;
}

function nothingAt(path: string): Problem {
  return new Problem({
    code: "NotFound",
    message: `the commit has no manifests at the path "${path}"`,
    remedy: 'Correct "path", or say "apply: false" if the Repository only serves includes.',
  });
}
