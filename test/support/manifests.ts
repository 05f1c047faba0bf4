import { mapFromPlain } from "../../apis/values/plain.ts";

/** The text of a manifest. JSON is YAML, so several can be joined with `documents`. */
export function manifest(kind: string, name: string | object, spec: object = {}) {
  const metadata = typeof name === "string" ? { name } : name;
  return JSON.stringify({ apiVersion: "v1alpha", kind, metadata, spec });
}

/** The spec of a Namespace that may use every node. */
export const EVERYWHERE = { nodes: { all: true } };

export function documents(...manifests: string[]) {
  return manifests.join("\n---\n");
}

/** An object for the client library. */
export function object(kind: string, name: string, spec: object = {}, metadata: object = {}) {
  return {
    kind,
    metadata: { name, labels: {}, annotations: {}, ...metadata },
    spec: mapFromPlain(spec),
  };
}
