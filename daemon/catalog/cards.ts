// What search and graphs know of each object. A card is made once for each stored version.
import type { GraphEdge } from "../../apis/graph.ts";
import { referenceTo } from "../../apis/object.ts";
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

export interface Card extends Lines {
  id: string;
  description: string;
  links: GraphEdge[];
}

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

const cards = new WeakMap<ObjectRecord, Card>();
const statusLines = new WeakMap<object, Lines>();

export function cardOf(record: ObjectRecord): Card {
  const known = cards.get(record);
  if (known) return known;
  const { name, displayName, labels, annotations } = record.metadata;
  const spec = decodeMap(record.body.spec);
  const descriptions = DESCRIPTIONS.flatMap((path) => textsAt(spec, path));
  const pairs = (map: object): string[] => Object.entries(map).map((pair) => pair.join("="));
  const card = {
    id: objectId(referenceTo(record)),
    description: descriptions[0] ?? displayName ?? "",
    links: linksOf(record, spec),
    ...linesOf({
      name: [name, displayName ?? "", ...textsAt(spec, "alias")],
      tag: record.kind === "Run" ? [] : textsAt(spec, "tags"),
      label: pairs(labels),
      description: descriptions,
      endpoint: ENDPOINTS.flatMap((path) => textsAt(spec, path)),
      annotation: pairs(annotations),
    }),
  };
  cards.set(record, card);
  return card;
}

/** The endpoints that only a status knows, such as a node's ports or a rendered entry point. */
export function linesOfStatus(status: object): Lines {
  const known = statusLines.get(status);
  if (known) return known;
  const { entrypoints, endpoints, addresses, instances } = status as Record<string, unknown>;
  const named = Array.isArray(endpoints)
    ? endpoints.map(({ endpoint }: { endpoint: string }) => ({ endpoint }))
    : endpoints;
  const parts = fromPlain({ entrypoints, endpoints: named, addresses, instances });
  const lines = linesOf({ endpoint: ENDPOINTS_IN_STATUS.flatMap((path) => textsAt(parts, path)) });
  statusLines.set(status, lines);
  return lines;
}

function linesOf(texts: Partial<Record<Field, string[]>>): Lines {
  const lines = Object.entries(texts).flatMap(([field, own]) =>
    own.filter(Boolean).map((text): Lines["lines"][number] => [field as Field, text, fold(text)]),
  );
  return { lines, folded: lines.map(([, , folded]) => folded).join("\n") };
}

/** An accent may be typed as a letter of its own, or not. */
export function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}
