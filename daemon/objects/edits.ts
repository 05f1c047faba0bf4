import { randomUUID } from "node:crypto";
import { Secret, withPlaceholders } from "../../apis/kinds/secret.ts";
import { generatedName, referenceTo, type Reference, type TendObject } from "../../apis/object.ts";
import type { KeyChange } from "../../apis/secrets/view.ts";
import type { Labels } from "../../apis/selector.ts";
import { encodeValue } from "../../apis/values/codec.ts";
import { mapFromPlain } from "../../apis/values/plain.ts";
import type { Cache } from "../state/cache.ts";
import { objectId, serializeRecord, type Body, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Operation } from "../store/store.ts";

const LARGEST_INLINE_BODY_BYTES = 64 * 1024;

/** What storing an object would do to the one that is there. */
export interface Edit {
  action: "created" | "configured" | "unchanged";
  record: ObjectRecord;
  previous: ObjectRecord | undefined;
  /** Of a Secret. */
  keyChanges?: KeyChange[];
}

export function editOf(object: TendObject, previous?: ObjectRecord, overrides?: string): Edit {
  const { kind, source, files } = object;
  // Whichever way a Secret has come, its plain values go no further.
  const spec = kind === Secret.name ? withPlaceholders(object.spec) : object.spec;
  const { name, namespace, displayName, labels, annotations } = object.metadata;
  const body: Body = { spec: encodeValue(spec), source, files: sorted(files), overrides };
  const isSameBody = previous !== undefined && meaningOf(previous.body) === meaningOf(body);
  body.includes = isSameBody ? previous.body.includes : object.includes;
  const record: ObjectRecord = {
    kind,
    metadata: {
      name,
      namespace,
      displayName,
      labels: sorted(labels) ?? {},
      annotations: sorted(annotations) ?? {},
      uuid: previous?.metadata.uuid ?? randomUUID(),
      generation: (previous?.metadata.generation ?? 0) + (isSameBody ? 0 : 1),
      createdAt: previous?.metadata.createdAt ?? new Date().toISOString(),
      repository: previous?.metadata.repository,
      commit: previous?.metadata.commit,
    },
    // An update that only touches labels has no source of its own.
    body: isSameBody && !source ? previous.body : body,
  };
  if (!previous) return { action: "created", record, previous };
  const isSame = JSON.stringify(record.metadata) === JSON.stringify(previous.metadata);
  return { action: isSame ? "unchanged" : "configured", record, previous };
}

export function meaningOf({ spec, files, overrides }: Body): string {
  return JSON.stringify([spec, files, overrides]);
}

function sorted(map: Labels | undefined): Labels | undefined {
  const entries = Object.entries(map ?? {}).sort(([a], [b]) => (a < b ? -1 : 1));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** An unchanged object is still written if its lines have moved, so that problems point right. */
export function needsWriting({ action, record, previous }: Edit): boolean {
  if (action !== "unchanged") return true;
  // Only the leader knows when these are dropped, and a write could bring one back.
  if (record.kind === "Run" || record.kind === "Event") return false;
  const rest = (body?: Body): string => JSON.stringify([body?.source, body?.encrypted]);
  return rest(record.body) !== rest(previous?.body);
}

/** The write of an object, after its body has gone into a blob if it is large. */
export async function putObject({ cache, blobs }: State, record: ObjectRecord): Promise<Operation> {
  const id = objectId(referenceTo(record));
  const body = serializeRecord(record.body);
  if (body.length <= LARGEST_INLINE_BODY_BYTES) return cache.objects.put(id, record);
  return cache.objects.put(id, { ...record, body: { spec: "" }, bodyBlob: await blobs.put(body) });
}

export function removeObject(cache: Cache, reference: Reference): Operation[] {
  const id = objectId(reference);
  const isTrigger = reference.kind === "Trigger";
  const own = [
    cache.objects.remove(id),
    cache.statuses.remove(id),
    ...(reference.kind === "Repository"
      ? [cache.syncs.removeGroup(`${reference.namespace}/${reference.name}`)]
      : []),
    ...(reference.kind === "User" ? [cache.credentials.removeGroup(reference.name)] : []),
    ...(cache.pauses.row(id) || isTrigger ? [cache.pauses.remove(id)] : []),
    ...(cache.shares.inGroup(id).length > 0 ? [cache.shares.removeGroup(id)] : []),
  ];
  // Its leader may be writing these just now, so they go whether this peer has seen them or not.
  const { cursors, tallies, deliveries } = cache;
  if (isTrigger) own.push(cursors.remove(id), tallies.removeGroup(id), deliveries.removeGroup(id));
  if (reference.kind === "CronJob") own.push(deliveries.removeGroup(id));
  if (reference.kind === "Environment")
    own.push(cache.operations.remove(id), cache.discoveries.remove(id));
  if (reference.kind === "Resource") own.push(cache.provisions.remove(id));
  if (reference.kind !== "Run") return own;
  return [...own, ...removeJob(cache, `${reference.namespace}/${reference.name}`)];
}

export function removeJob(cache: Cache, job: string): Operation[] {
  const meetings = [cache.seats, cache.stands, cache.shares, cache.delegations];
  return [
    cache.jobs.remove(job),
    cache.results.removeGroup(job),
    ...(cache.gates.row(job) ? [cache.gates.remove(job)] : []),
    ...meetings.filter((it) => it.inGroup(job).length > 0).map((it) => it.removeGroup(job)),
  ];
}

/** A new object that a daemon makes, with a name such as `web-7f3a9c`. */
export function generatedObject(
  cache: Cache,
  { kind, namespace, name: stem }: Reference,
  spec: object,
  labels: Labels = {},
): ObjectRecord {
  for (;;) {
    const name = generatedName(stem);
    if (cache.objects.row(objectId({ kind, namespace, name }))) continue;
    const metadata = { name, namespace, labels, annotations: {} };
    return editOf({ kind, metadata, spec: mapFromPlain(spec) }).record;
  }
}
