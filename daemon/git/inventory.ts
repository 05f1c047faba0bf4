// Which objects a Repository holds. Each says so itself, so there is no list to go stale.
import { Repository, type RepositoryStatus } from "../../apis/kinds/repository.ts";
import {
  describeReference,
  referenceTo,
  type Reference,
  type TendObject,
} from "../../apis/object.ts";
import type { Cache } from "../state/cache.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import type { Row } from "../state/table.ts";

const MOST_WARNINGS = 20;

export const HISTORY = /^(?:Run|Event)(?:\/|$)/;

/** As `metadata.repository` has it. */
export function keyOf({ namespace, name }: Pick<Reference, "namespace" | "name">): string {
  return `${namespace}/${name}`;
}

export function repositoryId(key: string): string {
  return `${Repository.name}/${key}`;
}

export function repositoryStatus(cache: Cache, key: string): RepositoryStatus | undefined {
  return cache.statuses.get(repositoryId(key)) as RepositoryStatus | undefined;
}

/** All but Runs and Events, of which there are many. */
export function writtenObjects({ objects }: Cache): Row<ObjectRecord>[] {
  const groups = objects.groupNames().filter((group) => !HISTORY.test(group));
  return groups.flatMap((group) => objects.inGroup(group));
}

export function inventoryOf(cache: Cache, key: string): ObjectRecord[] {
  return writtenObjects(cache)
    .map(({ value }) => value)
    .filter(({ metadata }) => metadata.repository === key);
}

export function idOf(record: Pick<TendObject, "kind" | "metadata">): string {
  return objectId(referenceTo(record));
}

export function withOrigin(
  record: ObjectRecord,
  repository: string | undefined,
  commit: string | undefined,
): ObjectRecord {
  return { ...record, metadata: { ...record.metadata, repository, commit } };
}

/** For a person who changes or deletes these objects. */
export function warningsOfHandEdits(records: readonly ObjectRecord[]): string[] {
  const held = records.filter(({ metadata }) => metadata.repository !== undefined);
  return held.slice(0, MOST_WARNINGS).map((record) => {
    const fate = `Repository ${record.metadata.repository}, whose next sync puts it back`;
    return `${describeReference(referenceTo(record))} is held by the ${fate}; change it in git`;
  });
}
