// What a commit may do to the cluster.
import { Repository } from "../../apis/kinds/repository.ts";
import { describeReference, referenceTo, sourcedSpec, type TendObject } from "../../apis/object.ts";
import type { ProblemData } from "../../apis/problem.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { ACCESS_KINDS } from "../access/administrator.ts";
import { isLocal, takesClusterAdmin } from "../access/object-needs.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import { HISTORY, keyOf } from "./inventory.ts";

/** Removing these would take far more with them than git ever gave. */
const NEVER_PRUNED = ["Node", "Namespace"];

/**
 * A Repository that a person applied or widened is left alone, whatever git says of it. So none
 * can widen itself, borrow another's rights, or drop its own `signedBy`.
 */
export function isAdministrators(stored: ObjectRecord, repository: ObjectRecord): boolean {
  if (stored.kind !== Repository.name) return false;
  const { uuid, repository: owner } = stored.metadata;
  const isWidened = specIn(Repository, stored).allow !== undefined;
  return uuid === repository.metadata.uuid || owner === undefined || isWidened;
}

export function mayPrune(record: ObjectRecord, repository: ObjectRecord): boolean {
  const isKept =
    NEVER_PRUNED.includes(record.kind) ||
    isAdministrators(record, repository) ||
    isBarredFromAccess(record, repository);
  return specIn(Repository, repository).prune && !isKept && isInReach(record, repository);
}

/** Why a Repository may not hold this object. */
export function trespassOf(
  given: TendObject,
  stored: ObjectRecord | undefined,
  repository: ObjectRecord,
): ProblemData[] {
  const { at } = sourcedSpec(given);
  const refusal = (message: string, remedy: string): ProblemData[] => [
    { code: "Refused", at, message, remedy },
  ];
  const object = describeReference(referenceTo(given));
  const owner = stored?.metadata.repository;

  if (HISTORY.test(given.kind)) {
    return refusal(`${object} is a record of what happened, and cannot be in git`, "Remove it.");
  }
  if (isBarredFromAccess(given, repository)) {
    return refusal(
      `${object} gives access, which Repository "${repository.metadata.name}" may not`,
      'Remove it, or have an administrator apply the Repository with "allow: {access: true}".',
    );
  }
  if (!isInReach(given, repository)) {
    const { namespace } = given.metadata;
    const allow = namespace === undefined ? "global: true" : `namespaces: [${namespace}]`;
    return refusal(
      `${object} is outside the namespace of Repository "${repository.metadata.name}"`,
      `Remove it, or have an administrator apply the Repository with "allow: {${allow}}".`,
    );
  }
  if (given.kind === Repository.name && given.spec.get("allow")) {
    return refusal(
      `${object} has "allow", and a Repository cannot be widened from git`,
      'Remove "allow", or have an administrator apply this Repository by hand first.',
    );
  }
  if (given.kind === Repository.name && isLocal(given.spec) && !mayNameLocalPaths(repository)) {
    return refusal(
      `${object} is a path on the control peers, which Repository "${repository.metadata.name}" may not name`,
      "Give it a URL, or have an administrator apply it by hand.",
    );
  }
  if (owner !== undefined && owner !== keyOf(referenceTo(repository))) {
    return refusal(
      `${object} belongs to the Repository ${owner}`,
      "Remove it from one of the two.",
    );
  }
  return [];
}

function mayNameLocalPaths(repository: ObjectRecord): boolean {
  return takesClusterAdmin(decodeMap(repository.body.spec));
}

function isBarredFromAccess({ kind }: Pick<TendObject, "kind">, repository: ObjectRecord): boolean {
  return ACCESS_KINDS.includes(kind) && specIn(Repository, repository).allow?.access !== true;
}

function isInReach(
  { metadata: { namespace } }: Pick<TendObject, "metadata">,
  repository: ObjectRecord,
): boolean {
  const { allow } = specIn(Repository, repository);
  if (namespace === undefined) return allow?.global ?? false;
  const reach = [repository.metadata.namespace, ...(allow?.namespaces ?? [])];
  return reach.includes(namespace) || reach.includes("*");
}
