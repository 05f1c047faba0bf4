// From a commit to the objects that it holds, checked as an apply's are.
import { create } from "@bufbuild/protobuf";
import { ObjectSchema } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { MAX_PROBLEMS_REPORTED } from "../../apis/limits.ts";
import { describeReference, referenceTo, type TendObject } from "../../apis/object.ts";
import { throwIfAny, type ProblemData } from "../../apis/problem.ts";
import { objectFromMessage } from "../../apis/rpc/objects.ts";
import { editOf } from "../objects/edits.ts";
import type { PeerParts } from "../peer-parts.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Includes } from "./includes.ts";
import type { Memory } from "./memory.ts";
import type { Remote } from "./remote.ts";
import { isAdministrators, trespassOf } from "./rights.ts";
import { upload } from "./upload.ts";

/** One sync or plan of a Repository. */
export interface Visit {
  state: State;
  peer: PeerParts;
  repository: ObjectRecord;
  remote: Remote;
  includes: Includes;
  memory: Memory;
}

export interface Contents {
  /** Those that may differ from what is stored. */
  objects: TendObject[];
  /** The stored ones that are known to be as the commit has them. */
  kept: ObjectRecord[];
  /** Of each object's manifest, by its id. */
  digests: Map<string, string>;
  warnings: string[];
}

export const NO_CONTENTS: Contents = { objects: [], kept: [], digests: new Map(), warnings: [] };

/** Throws all that is wrong with it, as far as that does not depend on the cluster's other objects. */
export async function contentsOf(visit: Visit, tree: string): Promise<Contents> {
  const { state, peer, repository, remote, includes, memory } = visit;
  const known = memory.recordsByDigest(state.cache);
  const read = await peer.remotes.reader.ask("readManifests", {
    ...remote.wanted("manifests", tree, remote.spec.path),
    namespace: referenceTo(repository).namespace,
    known: new Set(known.keys()),
  });

  const { warnings } = read;
  const digests = new Map<string, string>();
  const problems: ProblemData[] = [];
  const messages = read.objects.flatMap(({ reference, digest, message: given }) => {
    const id = objectId(reference);
    digests.set(id, digest);
    if (!given) return [];
    const message = create(ObjectSchema, given);
    const [object, stored] = [objectFromMessage(message), state.cache.objects.get(id)];
    if (!stored || !isAdministrators(stored, repository)) {
      problems.push(...trespassOf(object, stored, repository));
      return [message];
    }
    if (editOf(object, stored).action !== "unchanged") warnings.push(passedOver(object));
    return [];
  });
  throwIfAny(problems.slice(0, MAX_PROBLEMS_REPORTED));

  await upload(state, read.contents);
  const accepted = await peer.intake.accept(messages, includes);
  return {
    objects: accepted.objects,
    kept: read.objects.flatMap(({ digest }) => known.get(digest) ?? []),
    digests,
    warnings: [...warnings, ...accepted.warnings],
  };
}

function passedOver(object: TendObject): string {
  const subject = `${object.source?.file ?? "a manifest"} differs from the stored ${describeReference(referenceTo(object))}`;
  return `${subject}, which was applied by hand and is changed only by hand`;
}
