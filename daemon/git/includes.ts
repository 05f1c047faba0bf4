// Adds to an object's files those that its steps include from Repositories.
import { dirname } from "node:path";
import { shortCommit } from "../../apis/git-names.ts";
import { shownPathOf } from "../../apis/manifests/places.ts";
import { placeOfInclude, rootOf, sourceOf } from "../../apis/manifests/repository-includes.ts";
import { withinHome } from "../../apis/manifests/roles.ts";
import { referenceTo, sourcedSpec, type TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { isStandardPlace } from "../../apis/standard-taskbooks.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { objectId, type Body } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { FoundInclude, Search } from "./include-search.ts";
import type { Reader } from "./reader.ts";
import type { Sources } from "./sources.ts";
import { upload } from "./upload.ts";

const MOST_INCLUDES = 100;
const NOT_STEPS = /^(?:files|templates|vars|defaults|modules)\//;

type Files = Record<string, string>;

/** A file of steps, with all that it names. */
interface Included {
  /** Digests, by their places among a TaskBook's files. */
  files: Files;
  further: FoundInclude[];
}

/** Serves one apply, plan or sync. */
export class Includes {
  readonly sources: Sources;
  private readonly state: State;
  private readonly reader: Reader;
  private readonly known = new Map<string, Promise<Included>>();

  constructor(state: State, reader: Reader, sources: Sources) {
    this.state = state;
    this.reader = reader;
    this.sources = sources;
  }

  /** Sets the `files` and `includes` of those that have steps, and returns warnings. */
  async resolve(objects: readonly TendObject[]): Promise<string[]> {
    this.sources.expect(objects);
    for (const object of objects) {
      if (object.spec.has("steps")) await this.resolveOne(object);
    }
    return this.sources.takeWarnings();
  }

  private async resolveOne(object: TendObject): Promise<void> {
    const { namespace } = referenceTo(object);
    const stored = this.state.cache.objects.get(objectId(referenceTo(object)))?.body;
    const own = Object.entries(object.files ?? {}).filter(([place]) => rootOf(place) === "");
    const pending = await this.includesOf(object, Object.fromEntries(own), stored);
    if (pending.length === 0 && own.length === Object.keys(object.files ?? {}).length) return;

    const files = new Map(own);
    const commits: Files = {};
    const seen = new Set<string>();
    for (const include of pending) {
      if (seen.has(placeOfInclude(include))) continue;
      if (seen.add(placeOfInclude(include)).size > MOST_INCLUDES) throw tooMany(object);
      const source = sourceOf(include);
      try {
        const commit = await this.sources.commitOf(namespace, include, stored?.includes?.[source]);
        const included = await this.included(namespace, include, commit);
        commits[source] = commit;
        for (const [place, digest] of Object.entries(included.files)) files.set(place, digest);
        pending.push(...included.further);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        throw new Problem({ ...error.toData(), at: error.at ?? include.at });
      }
    }
    object.files = Object.fromEntries([...files].sort(([a], [b]) => (a < b ? -1 : 1)));
    object.includes = seen.size > 0 ? commits : undefined;
  }

  /** Most objects have none, which is found out without waking the reader. */
  private async includesOf(object: TendObject, own: Files, stored?: Body): Promise<FoundInclude[]> {
    const spec = encodeValue(object.spec);
    const isStored =
      stored?.spec === spec && JSON.stringify(stored.files ?? {}) === JSON.stringify(own);
    if (isStored) return [];

    const { source } = object;
    const files = await this.worthSearching(own, dirname(source?.file ?? "."));
    if (files.length === 0 && !spec.includes('"include":{')) return [];
    return this.reader.ask("searchIncludes", { spec, source, files });
  }

  private included(namespace: string, include: FoundInclude, commit: string): Promise<Included> {
    const key = JSON.stringify([namespace, placeOfInclude(include), commit]);
    const included = this.known.get(key) ?? this.read(namespace, include, commit);
    this.known.set(key, included);
    return included;
  }

  private async read(namespace: string, include: FoundInclude, commit: string): Promise<Included> {
    const remote = this.sources.remote(namespace, include.repository);
    const read = await this.reader.ask("readSteps", remote.wanted("steps", commit, include.path));
    if (!read) {
      throw new Problem({
        code: "MissingFile",
        message: `${sourceOf(include)} has no file "${include.path}" at ${shortCommit(commit)}`,
        remedy: "Give its path from the top of the repository.",
      });
    }
    await upload(this.state, read.contents);

    const root = rootOf(placeOfInclude(include));
    const files = Object.fromEntries(
      Object.entries(read.files).map(([path, it]) => [
        isStandardPlace(path) ? path : root + path,
        it,
      ]),
    );
    const search = { files: await this.worthSearching(files, ".") };
    return { files, further: await this.reader.ask("searchIncludes", search) };
  }

  /** One that the cluster lacks is left for the intake to report. */
  private async worthSearching(files: Files, folder: string): Promise<Search["files"]> {
    const found: Search["files"] = [];
    for (const [place, digest] of Object.entries(files)) {
      if (isStandardPlace(place) || NOT_STEPS.test(withinHome(place))) continue;
      const content = await this.state.blobs.get(digest).catch(ifMissing);
      const mentions = (word: string): boolean =>
        content.includes(word) || content.includes(Buffer.from(word, "utf16le").subarray(0, -1));
      if (mentions("repository") && mentions("include")) {
        found.push([shownPathOf(place, folder), content]);
      }
    }
    return found;
  }
}

function ifMissing(error: unknown): Buffer {
  if (error instanceof Problem && error.isBadInput) return Buffer.alloc(0);
  throw error;
}

function tooMany(object: TendObject): Problem {
  return new Problem({
    code: "LimitExceeded",
    at: sourcedSpec(object).at,
    message: `this includes more than ${MOST_INCLUDES} files from Repositories`,
    remedy: "Include one file that includes the others by their paths.",
  });
}
