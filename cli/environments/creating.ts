import { describeReference, referenceTo, type TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { textOf } from "../../apis/values/value.ts";
import type { Client } from "../../client/client.ts";
import { copyOf, type Terms } from "./copying.ts";
import type { EnvironmentName } from "./following.ts";

/** An Environment's own object comes first. */
export async function objectsOf(
  client: Client,
  environment: EnvironmentName,
): Promise<[TendObject, ...TendObject[]]> {
  const itself = await client.get({ kind: "Environment", ...environment });
  const { items } = await client.list({ kind: "Resource", namespace: environment.namespace });
  return [
    itself,
    ...items.filter(({ spec }) => textOf(spec.get("environment")) === environment.name),
  ];
}

/** Throws if applying the copy would replace anything. */
export async function newCopy(
  client: Client,
  from: EnvironmentName,
  terms: Terms,
): Promise<TendObject[]> {
  const [original, ...resources] = await objectsOf(client, from);
  const copy = copyOf(original, resources, terms);
  const idOf = ({ kind, metadata }: TendObject): string => `${kind}/${metadata.name}`;
  const listings = ["Environment", "Resource"].map((kind) =>
    client.list({ kind, namespace: from.namespace }),
  );
  const taken = new Set((await Promise.all(listings)).flatMap(({ items }) => items.map(idOf)));
  const clash = copy.find((it) => taken.has(idOf(it)));
  if (!clash) return copy;
  const message = `${describeReference(referenceTo(clash))} exists already`;
  throw new Problem({ code: "AlreadyExists", message, remedy: "Give the copy another name." });
}
