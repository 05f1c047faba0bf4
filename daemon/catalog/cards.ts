// What search and graphs know of each object.
import type { GraphEdge } from "../../apis/graph.ts";
import { referenceTo, type Reference } from "../../apis/object.ts";
import { decodeMap } from "../../apis/values/codec.ts";
import { fromPlain } from "../../apis/values/plain.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import { linksOf } from "./links.ts";
import { textsAt } from "./picking.ts";

export type Field = "name" | "tag" | "label" | "description" | "endpoint" | "annotation";

export interface Lines {
  lines: [field: Field, text: string, folded: string][];
  /** All of them in lower case, which is what most objects are ruled out by. */
  folded: string;
}

export interface Card {
  id: string;
  record: ObjectRecord;
  reference: Reference;
  /** Its start, if it is long. */
  description: string;
  /** Of a Resource. */
  environment: string;
  links: GraphEdge[];
  own: Lines;
  ofStatus: Lines;
}

export const EXCERPT_LENGTH = 160;
const NO_LINES: Lines = { lines: [], folded: "" };

/** Only these parts of a spec are searched, so no value of a Secret or a Variable ever is. */
const DESCRIPTIONS = ["description", "summary"];
const ENDPOINTS = [
  "entrypoints",
  "statusEndpoints",
  "statusEndpoints.url",
  "statusEndpoints.consul.service",
  "dependsOn.external",
  "address",
  "dnsName",
  "host",
  "path",
  "routes.path",
  "url",
  "check.http.url",
];
const ENDPOINTS_IN_STATUS = ["entrypoints", "endpoints.*", "addresses.*", "instances.address"];

export function cardOf(record: ObjectRecord): Card {
  const { name, displayName, labels, annotations } = record.metadata;
  const spec = decodeMap(record.body.spec);
  const descriptions = DESCRIPTIONS.flatMap((path) => textsAt(spec, path));
  const pairs = (map: object): string[] => Object.entries(map).map((pair) => pair.join("="));
  return {
    id: objectId(referenceTo(record)),
    record,
    reference: referenceTo(record),
    description: cut(descriptions[0] ?? displayName ?? "", 0),
    environment: textsAt(spec, "environment")[0] ?? "",
    links: linksOf(record, spec),
    ofStatus: NO_LINES,
    own: linesOf({
      name: [name, displayName ?? "", ...textsAt(spec, "alias")],
      tag: record.kind === "Run" ? [] : textsAt(spec, "tags"),
      label: pairs(labels),
      description: descriptions,
      endpoint: ENDPOINTS.flatMap((path) => textsAt(spec, path)),
      annotation: pairs(annotations),
    }),
  };
}

/** The endpoints that only a status knows, such as a node's ports or a rendered entry point. */
export function linesOfStatus(status: object): Lines {
  const { entrypoints, endpoints, addresses, instances } = status as Record<string, unknown>;
  const named = Array.isArray(endpoints)
    ? endpoints.map(({ endpoint }: { endpoint: string }) => ({ endpoint }))
    : endpoints;
  const parts = fromPlain({ entrypoints, endpoints: named, addresses, instances });
  return linesOf({ endpoint: ENDPOINTS_IN_STATUS.flatMap((path) => textsAt(parts, path)) });
}

function linesOf(texts: Partial<Record<Field, string[]>>): Lines {
  const lines = Object.entries(texts).flatMap(([field, own]) =>
    own.filter(Boolean).map((text): Lines["lines"][number] => [field as Field, text, fold(text)]),
  );
  if (lines.length === 0) return NO_LINES;
  return { lines, folded: lines.map(([, , folded]) => folded).join("\n") };
}

/** An accent may be typed as a letter of its own, or not. */
export function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

export function cut(text: string, start: number): string {
  const end = start + EXCERPT_LENGTH;
  // The cut may have gone through a pair of surrogates.
  const part = text.slice(start, end).replace(/^[\uDC00-\uDFFF]|[\uD800-\uDBFF]$/g, "");
  return `${start > 0 ? "..." : ""}${part}${end < text.length ? "..." : ""}`;
}
