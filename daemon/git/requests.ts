// Any peer asks the leader for a sync through the store, so a request outlives a change of leader.
import { shortCommit } from "../../apis/git-names.ts";
import { Repository } from "../../apis/kinds/repository.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { notFound } from "../objects/admission.ts";
import type { Cache } from "../state/cache.ts";
import type { ObjectRecord, SyncRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Operation } from "../store/store.ts";
import { keyOf, repositoryId, repositoryStatus } from "./inventory.ts";

const SHORTEST_COMMIT = 7;

export function requireRepository({ world }: State, namespace: string, name: string): ObjectRecord {
  const repository = world.find(Repository, namespace, name);
  if (repository) return repository;
  throw notFound({ kind: Repository.name, namespace, name }, world.list(Repository, namespace));
}

/** The store's revision at the latest request. */
export function lastAsked({ syncs }: Cache, key: string): number {
  return syncs.row(`${key}/asked`)?.modRevision ?? 0;
}

export function lastAnswered({ syncs }: Cache, key: string): number {
  return syncs.get(`${key}/answered`)?.revision ?? 0;
}

/** To be written with the outcome of a sync that began after that request. */
export function answer(cache: Cache, key: string, revision: number): Operation[] {
  return revision > lastAnswered(cache, key)
    ? [cache.syncs.put(`${key}/answered`, { revision })]
    : [];
}

/** It is good for one commit, under the spec that the approver saw. */
export function approvalOf(
  cache: Cache,
  repository: ObjectRecord,
  commit: string,
): SyncRecord | undefined {
  const approval = cache.syncs.get(`${keyOf(referenceTo(repository))}/approved`);
  const isGood =
    approval?.commit === commit && approval.generation === repository.metadata.generation;
  return isGood ? approval : undefined;
}

export function spendApproval({ syncs }: Cache, key: string): Operation[] {
  return syncs.row(`${key}/approved`) ? [syncs.remove(`${key}/approved`)] : [];
}

/** Returns the revision that `lastAnswered` will reach. */
export async function askForSync(
  state: State,
  { namespace, name }: { namespace: string; name: string },
  approval?: { commit: string; by: string },
): Promise<number> {
  const { cache } = state;
  const key = keyOf({ namespace, name });
  await state.amend(`syncs/${key}`, () => {
    requireRepository(state, namespace, name);
    const approved = approval ? approve(cache, key, approval) : [];
    return {
      guards: [cache.objects.unchanged(repositoryId(key))],
      operations: [cache.syncs.put(`${key}/asked`, {}), ...approved],
      result: undefined,
    };
  });
  return lastAsked(cache, key);
}

function approve(
  cache: Cache,
  key: string,
  { commit, by }: { commit: string; by: string },
): Operation[] {
  const {
    prunes,
    heldCommit,
    commit: applied,
    observedGeneration,
  } = repositoryStatus(cache, key) ?? {};
  const isMeant = (full?: string): boolean =>
    commit.length >= SHORTEST_COMMIT && full?.startsWith(commit) === true;
  const waiting = prunes && heldCommit;
  if (isMeant(waiting)) {
    return [
      cache.syncs.put(`${key}/approved`, { commit: waiting, generation: observedGeneration, by }),
    ];
  }
  // The request may have been sent again, after it took effect.
  if (isMeant(applied)) return [];
  throw new Problem({
    code: "Refused",
    message: `"${commit}" does not await approval, and ${waiting ? `${shortCommit(waiting)} does` : "no other commit does"}`,
    remedy: 'Look at the Repository with "tend describe", and give its "heldCommit".',
  });
}
