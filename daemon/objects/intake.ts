import { setImmediate } from "node:timers/promises";
import type { Object$ } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { kindNamed } from "../../apis/kinds/index.ts";
import { LIMITS } from "../../apis/limits.ts";
import { readObject } from "../../apis/manifests/document.ts";
import { checkSpecs } from "../../apis/manifests/check-specs.ts";
import { API_VERSION, referenceTo, type TendObject } from "../../apis/object.ts";
import { describeProblem, Problem, throwIfAny } from "../../apis/problem.ts";
import { objectFromMessage } from "../../apis/rpc/objects.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import { Sourced } from "../../apis/values/source.ts";
import { isVariableKind } from "../../apis/variables/ranking.ts";
import type { EngineThread } from "../agent/engine-thread.ts";
import type { Includes } from "../git/includes.ts";
import type { Remotes } from "../git/remotes.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import { objectId, type Body } from "../state/records.ts";
import type { State } from "../state/state.ts";

/** How many objects are read before gossip and leases get a turn. */
const OBJECTS_AT_ONCE = 200;
const MOST_WARNINGS = 20;
/** In the JSON text of a Variable: a template, or text that looks false. */
const WORTH_CHECKING = /\{[{%#]|"(?:no|off)"/i;

/** Checks what callers send, as thoroughly as the CLI does: not every caller is the CLI. */
export class Intake {
  private readonly state: State;
  private readonly checker: EngineThread;
  private readonly secrets: SecretStore;
  private readonly remotes: Remotes;

  constructor(state: State, checker: EngineThread, remotes: Remotes, secrets: SecretStore) {
    this.remotes = remotes;
    this.state = state;
    this.checker = checker;
    this.secrets = secrets;
  }

  /** The warnings are about those objects that are not stored already. */
  async accept(
    messages: readonly Object$[],
    includes = this.remotes.includes(),
  ): Promise<{ objects: TendObject[]; warnings: string[] }> {
    const objects: TendObject[] = [];
    for (const message of messages) {
      objects.push(readMessage(message));
      if (objects.length % OBJECTS_AT_ONCE === 0) await setImmediate();
    }
    return { objects, warnings: (await this.check(objects, includes)).slice(0, MOST_WARNINGS) };
  }

  async acceptOne(message: Object$ | undefined): Promise<TendObject> {
    const object = readMessage(message);
    await this.check([object], this.remotes.includes());
    return object;
  }

  /** Throws the problems, and returns the warnings. */
  private async check(objects: TendObject[], includes: Includes): Promise<string[]> {
    throwIfAny(checkSpecs(objects));
    await this.secrets.preload(objects);
    const outages = await includes.resolve(objects);
    const unchecked = objects.flatMap((object) => this.toCheck(object));
    const hasFiles = objects.some(({ kind, files }) => files && kindNamed(kind).filesIn);
    if (unchecked.length === 0 && !hasFiles) return outages;
    const contents = await this.contentsOf(objects);
    if (unchecked.length === 0) return outages;
    const { problems, warnings } = await this.checker.check({ objects: unchecked, contents });
    throwIfAny(problems);
    return [...outages, ...warnings.map(describeProblem)];
  }

  /** Keeps the files from being collected, and returns the digests of those that are missing. */
  retainFiles(digests: readonly string[]): Promise<string[]> {
    return this.state.blobs.retain(digests.filter((digest) => !this.state.isReferenced(digest)));
  }

  /** Steps and templates are checked in another thread, and only if they are not stored already. */
  private toCheck(object: TendObject): { kind: string; name: string; body: Body }[] {
    const { kind, metadata, files, source } = object;
    const hasSteps = ["TaskBook", "Beacon", "CronJob", "Trigger", "Environment"].includes(kind);
    if (!hasSteps && !isVariableKind(kind) && kind !== "Resource") return [];
    const spec = encodeValue(object.spec);
    const hasMore = object.spec.has("computed") || object.spec.has("vars");
    if (!hasSteps && !hasMore && !WORTH_CHECKING.test(spec)) return [];

    const stored = this.state.cache.objects.get(objectId(referenceTo(object)))?.body;
    const isStored =
      stored?.spec === spec && JSON.stringify(stored.files) === JSON.stringify(files);
    return isStored ? [] : [{ kind, name: metadata.name, body: { spec, files, source } }];
  }

  private async contentsOf(objects: readonly TendObject[]): Promise<Map<string, Uint8Array>> {
    const [missing] = await this.retainFiles(objects.flatMap(digestsOf));
    if (missing !== undefined) {
      throw new Problem({
        code: "MissingFile",
        message: `the cluster does not have the file with the digest ${missing}`,
        remedy: 'Remove "files" from the manifest and put the files beside it, or upload them.',
      });
    }

    const contents = new Map<string, Uint8Array>();
    for (const object of objects) {
      let bytes = 0;
      for (const digest of digestsOf(object)) {
        const content = contents.get(digest) ?? (await this.state.blobs.get(digest));
        contents.set(digest, content);
        if ((bytes += content.length) > LIMITS.taskBookFileBytes) throw tooLarge(object);
      }
    }
    return contents;
  }
}

function digestsOf({ files = {} }: TendObject): string[] {
  return Object.values(files);
}

/** Holds a message to the same rules as a manifest. */
function readMessage(message: Object$ | undefined): TendObject {
  const { kind, metadata, spec, files, source } = objectFromMessage(message);
  const apiVersion = message?.apiVersion || API_VERSION;
  const document = mapFromPlain({ apiVersion, kind, metadata, spec, files });
  return { ...readObject(new Sourced(document)), source };
}

function tooLarge({ kind, metadata }: TendObject): Problem {
  return new Problem({
    code: "LimitExceeded",
    message: `the files of ${kind} "${metadata.name}" hold more than 64 MiB`,
    remedy: "Have the nodes fetch large files.",
  });
}
