// The store's keys, and how records are written. A change to their shapes needs a new STORE_FORMAT.
import type { Reference, TendObject } from "../../apis/object.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import type { Body } from "./shapes/objects.ts";

export type * from "./shapes/cluster.ts";
export type * from "./shapes/coordination.ts";
export type * from "./shapes/objects.ts";
export type * from "./shapes/runs.ts";

export const STORE_FORMAT = 1;

/** Every control peer mirrors the keys under this prefix. */
export const CACHED = "state/";
/** Touched by every acknowledged write, so that a cache can tell when it has seen them all. */
export const CLOCK_KEY = `${CACHED}clock`;
export const LEADER_KEY = `${CACHED}leader`;
export const KEYRING_KEY = "keyring";
export const INVITES = "invites/";
export const RECEIPTS = "receipts/";
export const AUDIT = "audit/";

export function objectId({ kind, namespace, name }: Reference): string {
  return `${kind}/${namespace}/${name}`;
}

export function splitId(id: string): Pick<Reference, "namespace" | "name"> {
  const [namespace = "", name = ""] = id.split("/");
  return { namespace, name };
}

export function referenceOf(id: string): Reference {
  const [kind = "", namespace = "", name = ""] = id.split("/");
  return { kind, namespace, name };
}

export function objectOf(kind: string, name: string, body: Body, namespace?: string): TendObject {
  const metadata = { name, namespace, labels: {}, annotations: {} };
  return { kind, metadata, spec: decodeMap(body.spec), files: body.files, source: body.source };
}

/** Reads a record that tend itself wrote. */
// eslint-disable-next-line @typescript-eslint/no-unnecessary-type-parameters -- it names the cast
export function parseRecord<Record>(text: Buffer | string): Record {
  return JSON.parse(text.toString()) as Record;
}

export function serializeRecord(record: object): Buffer {
  return Buffer.from(JSON.stringify(record));
}
