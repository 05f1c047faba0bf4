import { randomBytes } from "node:crypto";
import type { Labels } from "./selector.ts";
import { Sourced, type Source } from "./values/source.ts";
import type { ValueMap } from "./values/value.ts";

export const API_VERSION = "v1alpha";
export const DEFAULT_NAMESPACE = "default";
export const SYSTEM_NAMESPACE = "system";

export interface Metadata {
  name: string;
  /** Absent for a global kind. */
  namespace?: string;
  displayName?: string;
  labels: Labels;
  annotations: Labels;
  // The rest is set by the cluster.
  uuid?: string;
  generation?: number;
  resourceVersion?: string;
  createdAt?: string;
  /** The Repository that holds it, as `namespace/name`. */
  repository?: string;
  /** The one that last changed it. Absent while a change by hand stands. */
  commit?: string;
}

/** An object of any kind. */
export interface TendObject {
  kind: string;
  metadata: Metadata;
  spec: ValueMap;
  status?: ValueMap;
  /** A TaskBook's files: the digest of each, by its path relative to the manifest. */
  files?: Readonly<Record<string, string>>;
  /** Set by the cluster: the commits that included files are from, by a source such as `infra@v1`. */
  includes?: Readonly<Record<string, string>>;
  /** Where the spec was written. */
  source?: Source;
}

export interface Reference {
  kind: string;
  /** Empty for a global kind. */
  namespace: string;
  name: string;
}

export type Action = "created" | "configured" | "unchanged" | "deleted";

export function referenceTo({ kind, metadata }: Pick<TendObject, "kind" | "metadata">): Reference {
  return { kind, namespace: metadata.namespace ?? "", name: metadata.name };
}

/** Names an object in a message: `TaskBook "web"`, with its namespace unless that goes unsaid. */
export function describeReference({ kind, namespace, name }: Reference): string {
  const isPlain = namespace === "" || namespace === DEFAULT_NAMESPACE;
  return isPlain ? `${kind} "${name}"` : `${kind} "${name}" in namespace "${namespace}"`;
}

export function sourcedSpec({ spec, source }: TendObject): Sourced<ValueMap> {
  return new Sourced(spec, source);
}

export const MAX_NAME_LENGTH = 63;

/** A name that is unlikely to be taken, such as `web-7f3a9c`. */
export function generatedName(stem: string): string {
  const suffix = `-${randomBytes(3).toString("hex")}`;
  return stem.slice(0, MAX_NAME_LENGTH - suffix.length) + suffix;
}
