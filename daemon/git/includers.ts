// Brings up to date the stored objects that include from a Repository whose refs have moved.
import { create } from "@bufbuild/protobuf";
import { ObjectSchema } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { splitSource } from "../../apis/manifests/repository-includes.ts";
import { describeReference, referenceTo, type Reference } from "../../apis/object.ts";
import { hasCode, Problem, type ProblemData } from "../../apis/problem.ts";
import { objectToMessage } from "../../apis/rpc/objects.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { editOf, type Edit } from "../objects/edits.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { Contents, Visit } from "./commit.ts";
import { idOf, keyOf, writtenObjects } from "./inventory.ts";

export interface Renewal {
  edits: Edit[];
  /** Of those that keep the files which they have. One's fault holds up no other. */
  problems: ProblemData[];
}

/** Such as `infra@v1.2`. */
export function sourcesFrom(repository: Reference, { metadata, body }: ObjectRecord): string[] {
  if (metadata.namespace !== repository.namespace) return [];
  const sources = Object.keys(body.includes ?? {});
  return sources.filter((source) => splitSource(source).repository === repository.name);
}

/** Trouble of the cluster's own, which says nothing about a commit. */
export function isPassing(error: unknown): boolean {
  return hasCode(error, "Conflict", "NoQuorum", "Unreachable", "Expired", "Cancelled");
}

/** Leaves out those that the commit's `contents` replace, or that leave the Repository with it. */
export async function renewIncluders(
  visit: Visit,
  contents: Contents | undefined,
): Promise<Renewal> {
  const repository = referenceTo(visit.repository);
  const isSettled = (record: ObjectRecord): boolean =>
    contents !== undefined &&
    (contents.digests.has(idOf(record)) || record.metadata.repository === keyOf(repository));
  const includers = writtenObjects(visit.state.cache)
    .map(({ value }) => value)
    .filter((record) => sourcesFrom(repository, record).length > 0 && !isSettled(record));

  const renewal: Renewal = { edits: [], problems: [] };
  for (const record of includers) {
    try {
      const edit = await renew(visit, record);
      if (edit) renewal.edits.push(edit);
    } catch (error) {
      if (!(error instanceof Problem) || isPassing(error)) throw error;
      const subject = `${describeReference(referenceTo(record))} keeps the steps that it had`;
      renewal.problems.push({ ...error.toData(), message: `${subject}: ${error.message}` });
    }
  }
  return renewal;
}

async function renew(
  { peer, repository, includes, memory }: Visit,
  record: ObjectRecord,
): Promise<Edit | undefined> {
  const { kind, metadata, body } = record;
  const { namespace } = referenceTo(record);
  const sources = sourcesFrom(referenceTo(repository), record);
  const commits = await Promise.all(
    sources.map((source) => includes.sources.commitOf(namespace, splitSource(source))),
  );
  const had = memory.examined.get(record) ?? sources.map((it) => body.includes?.[it]).join();
  if (commits.join() === had) return undefined;

  const message = objectToMessage({ ...body, kind, metadata, spec: decodeMap(body.spec) });
  const [object] = (await peer.intake.accept([create(ObjectSchema, message)], includes)).objects;
  const edit = object && editOf(object, record, body.overrides);
  if (edit?.action === "configured") return edit;
  memory.examined.set(record, commits.join());
  return undefined;
}
