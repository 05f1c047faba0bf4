import { kindNamed } from "../kinds/index.ts";
import { METADATA } from "../kinds/metadata.ts";
import { API_VERSION, DEFAULT_NAMESPACE, type TendObject } from "../object.ts";
import { Problem } from "../problem.ts";
import { anyMap, anyValue, fields, mapOf, matching, text } from "../schema/fields.ts";
import { parseWith } from "../schema/validate.ts";
import type { Sourced } from "../values/source.ts";
import { textOf, type Value } from "../values/value.ts";

const FILE_PATH = /^(?!(?:.*\/)?\.{1,2}(?:\/|$))[^/\0]+(?:\/[^/\0]+)*$/s;

const DOCUMENT = fields({
  apiVersion: text().optional(),
  kind: text().optional(),
  metadata: METADATA,
  spec: anyMap().optional(),
  status: anyValue().optional(),
  files: mapOf(
    matching(/^[\da-f]{64}$/, "a digest", "Leave `files` as `tend get` printed it, or remove it."),
    matching(FILE_PATH, "a path inside the TaskBook's folder", 'Use no ".." and no leading "/".'),
  ).optional(),
});

/** The objects in a document: itself, or the items of a list such as `tend get` prints. */
export function objectsIn(document: Sourced): Sourced[] {
  if (Array.isArray(document.value)) return document.items();
  const items = document.get("items");
  return items && Array.isArray(items.value) && !document.get("metadata")
    ? items.items()
    : [document];
}

/** Reads what every kind has in common. The spec is left for its kind to check. */
export function readObject(document: Sourced, defaultNamespace = DEFAULT_NAMESPACE): TendObject {
  const { metadata, spec, files } = parseWith(DOCUMENT, document, "the object");
  const version = typeField(document, "apiVersion", `apiVersion: ${API_VERSION}`);
  if (version.text !== API_VERSION) {
    const message = `the apiVersion "${version.text}" is not known`;
    throw invalid(version.part, message, `Did you mean "${API_VERSION}"?`);
  }
  const named = typeField(document, "kind", "kind: TaskBook");
  const kind = kindNamed(named.text, named.part.at);

  if (kind.scope === "global" && metadata.namespace !== undefined) {
    const part = document.closest(["metadata", "namespace"]);
    throw invalid(part, `a ${kind.name} belongs to no namespace`, 'Remove "namespace".');
  }
  if (files && kind.name !== "TaskBook") {
    throw invalid(document.closest(["files"]), `a ${kind.name} has no files`, 'Remove "files".');
  }

  const { name, displayName, labels, annotations, uuid, resourceVersion } = metadata;
  const namespace = kind.scope === "global" ? undefined : (metadata.namespace ?? defaultNamespace);
  return {
    kind: kind.name,
    metadata: { name, namespace, displayName, labels, annotations, uuid, resourceVersion },
    spec: spec ?? new Map<string, Value>(),
    files: files && Object.fromEntries(files),
    source: (document.get("spec") ?? document.closest(["metadata", "name"])).source,
  };
}

/** `apiVersion` and `kind` stand at the top or inside metadata. */
function typeField(
  document: Sourced,
  field: string,
  example: string,
): { text: string; part: Sourced } {
  const places = [document.get(field), document.get("metadata")?.get(field)];
  const [first, second] = places.flatMap((part) => {
    const given = textOf(part?.value);
    return part && given !== undefined ? [{ text: given, part }] : [];
  });
  if (!first)
    throw invalid(document, `the object has no ${field}`, `Add a line like "${example}".`);
  if (second && second.text !== first.text) {
    throw invalid(second.part, `${field} is given twice, and differently`, "Remove one.");
  }
  return first;
}

function invalid(part: Sourced, message: string, remedy: string): Problem {
  return new Problem({ code: "InvalidValue", at: part.at, message, remedy });
}
