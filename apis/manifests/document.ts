import { kindNamed } from "../kinds/index.ts";
import type { Kind } from "../kinds/kind.ts";
import { METADATA } from "../kinds/metadata.ts";
import { API_VERSION, DEFAULT_NAMESPACE, MAX_NAME_LENGTH, type TendObject } from "../object.ts";
import { Problem, throwIfAny, type ProblemData } from "../problem.ts";
import { anyMap, anyValue, fields, mapOf, matching, text } from "../schema/fields.ts";
import { parseWith, validate } from "../schema/validate.ts";
import type { Source, Sourced } from "../values/source.ts";
import { describeType, isMap, quoted, textOf, type Value } from "../values/value.ts";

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
  checkVersion(document);
  const kind = kindOf(document);

  if (kind.scope === "global" && metadata.namespace !== undefined) {
    const part = document.closest(["metadata", "namespace"]);
    throw invalid(part, `a ${kind.name} belongs to no namespace`, 'Remove "namespace".');
  }
  if (files && !kind.hasSteps && !kind.filesIn) {
    throw invalid(document.closest(["files"]), `a ${kind.name} has no files`, 'Remove "files".');
  }

  const { name, displayName, labels, annotations, uuid, resourceVersion } = metadata;
  const namespace = kind.scope === "global" ? undefined : (metadata.namespace ?? defaultNamespace);
  return {
    kind: kind.name,
    metadata: { name, namespace, displayName, labels, annotations, uuid, resourceVersion },
    spec: spec ?? new Map<string, Value>(),
    files: files && Object.fromEntries(files),
    source: sourceOf(document),
  };
}

/** Where the parts of the spec stand. The whole, like the object itself, stands at the name. */
function sourceOf(document: Sourced): Source | undefined {
  const { at } = document.closest(["metadata", "name"]);
  if (!at) return undefined;
  const spec = document.get("spec");
  const [, , ...parts] = spec?.source?.positions ?? [0, 0];
  return { file: at.file, positions: [at.line, at.column, ...parts] };
}

/**
 * Like `readObject`, for a document that a person wrote. If it is refused, all else that is wrong
 * with it is said as well.
 */
export function readWrittenObject(document: Sourced, defaultNamespace?: string): TendObject {
  if (!["apiVersion", "kind", "metadata", "spec"].some((field) => document.get(field))) {
    const found = isMap(document.value) ? "a map with no kind" : describeType(document.value);
    const remedy =
      "Give it apiVersion, kind, metadata and spec. Keep other files in files/ or vars/.";
    throw invalid(document, `expected an object, found ${found}`, remedy);
  }
  try {
    return readObject(document, defaultNamespace);
  } catch (error) {
    if (error instanceof Problem) throwIfAny(withOtherProblems(error.all, document));
    throw error;
  }
}

function withOtherProblems(known: ProblemData[], document: Sourced): ProblemData[] {
  const problems = [...known];
  // A field that is misspelt, or of the wrong type, would be reported again as missing.
  const isReported = (field: string): boolean =>
    known.some(({ message, remedy }) => remedy.includes(`"${field}"`) || message.includes(field));
  const checkKindAndSpec = (): void => {
    const { name, spec: schema } = kindOf(document);
    const spec = document.get("spec");
    const result = spec && isMap(spec.value) ? validate(schema, spec, `${name} spec`) : undefined;
    if (result?.ok === false) throwIfAny(result.problems);
  };
  const checks = { apiVersion: () => checkVersion(document), kind: checkKindAndSpec };
  for (const [field, check] of Object.entries(checks)) {
    try {
      if (!isReported(field)) check();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      problems.push(...error.all);
    }
  }
  return problems;
}

function checkVersion(document: Sourced): void {
  const { text: version, part } = typeField(document, "apiVersion", `apiVersion: ${API_VERSION}`);
  if (version === API_VERSION) return;
  const message = `the apiVersion ${quoted(version)} is not known`;
  throw invalid(part, message, `Did you mean "${API_VERSION}"?`);
}

function kindOf(document: Sourced): Kind {
  const { text: name, part } = typeField(document, "kind", "kind: TaskBook");
  // The message repeats the name, and compares it with each kind's.
  return kindNamed(name.slice(0, MAX_NAME_LENGTH), part.at);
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
