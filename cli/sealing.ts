// What `tend secret seal` reads, and what it makes of a manifest.
import { PLACEHOLDER, Secret, secretKey } from "../apis/kinds/secret.ts";
import { objectName } from "../apis/kinds/metadata.ts";
import { readText, STANDARD_INPUT } from "../apis/manifests/load.ts";
import { checkSpecs } from "../apis/manifests/check-specs.ts";
import { specOf } from "../apis/manifests/spec.ts";
import { API_VERSION, referenceTo, sourcedSpec, type TendObject } from "../apis/object.ts";
import { Problem, throwIfAny } from "../apis/problem.ts";
import { parseWith } from "../apis/schema/validate.ts";
import { countRecipients, seal, unseal, type Slot } from "../apis/secrets/sealing.ts";
import { mapFromPlain } from "../apis/values/plain.ts";
import { Sourced } from "../apis/values/source.ts";
import type { ValueMap } from "../apis/values/value.ts";
import { localIdentities } from "./local/key.ts";
import { readManifests } from "./manifests.ts";

/** Never from an argument, which other users and the shell's history would see. */
export async function readValue(slot: Slot): Promise<string> {
  parseWith(objectName(), new Sourced(slot.namespace), "the namespace");
  parseWith(objectName(), new Sourced(slot.name), "the Secret");
  parseWith(secretKey(), new Sourced(slot.key), "the key");
  const text = process.stdin.isTTY ? await askQuietly(slot.key) : await readText(STANDARD_INPUT);
  // `echo` ends a password with a newline that is no part of it, whereas a PEM file needs its own.
  const value = /^[^\r\n]*\r?\n$/.test(text) ? text.replace(/\r?\n$/, "") : text;
  if (value !== "") return value;
  const remedy = "Pipe it in, or check the command that was to print it.";
  throw new Problem({ code: "Usage", message: "the value to seal is empty", remedy });
}

export async function askQuietly(key: string): Promise<string> {
  const { createInterface } = await import("node:readline");
  // A terminal with no output echoes nothing.
  const lines = createInterface({ input: process.stdin, terminal: process.stdin.isTTY });
  process.stderr.write(`${key}: `);
  const typed = await new Promise<string>((resolve) => {
    lines.once("line", resolve).once("close", () => resolve(""));
  });
  lines.close();
  process.stderr.write("\n");
  return typed;
}

export async function readSecrets(paths: string[], namespace?: string): Promise<TendObject[]> {
  const { objects, problems } = await readManifests(paths, namespace);
  throwIfAny([...problems, ...checkSpecs(objects)]);
  const other = objects.find(({ kind }) => kind !== Secret.name);
  if (!other) return objects;
  throw new Problem({
    code: "InvalidValue",
    at: sourcedSpec(other).at,
    message: `this is a ${other.kind}, and only Secrets are sealed`,
    remedy: "Keep the Secrets in a file of their own.",
  });
}

/** It names its namespace, since its values open in no other. */
export async function sealedManifest(secret: TendObject, recipient: string): Promise<ValueMap> {
  const { values = [], sealed: earlier = [] } = specOf(Secret, secret);
  const sealed = new Map(earlier);
  // Those that were sealed for --local are sealed anew, and the others stay as they are.
  for (const [key, text] of earlier) {
    const value = await openLocally(text, secret, key);
    if (value === undefined) continue;
    sealed.set(key, await seal(value, { ...referenceTo(secret), key }, recipient));
  }
  for (const [key, value] of values) {
    if (value === PLACEHOLDER) throw onlyPlaceholder(secret, key);
    sealed.set(key, await seal(value, { ...referenceTo(secret), key }, recipient));
  }
  const spec = new Map(secret.spec);
  spec.delete("values");
  if (sealed.size > 0) spec.set("sealed", sealed);

  const { name, namespace, displayName } = secret.metadata;
  const [labels, annotations] = [secret.metadata.labels, secret.metadata.annotations].map((map) =>
    Object.keys(map).length > 0 ? map : undefined,
  );
  const metadata = { name, namespace, displayName, labels, annotations };
  return mapFromPlain({ apiVersion: API_VERSION, kind: Secret.name, metadata, spec });
}

/**
 * A value that was sealed for this user's key alone goes to a cluster as if it stood in `values`.
 * One that was also sealed for some cluster was meant for no other.
 */
export async function withLocalValuesOpened(object: TendObject): Promise<TendObject> {
  if (object.kind !== Secret.name || checkSpecs([object]).length > 0) return object;
  const { values: given = [], sealed: all = [] } = specOf(Secret, object);
  const [values, sealed] = [new Map(given), new Map(all)];
  for (const [key, text] of all) {
    const value = countRecipients(text) === 1 ? await openLocally(text, object, key) : undefined;
    if (value !== undefined && sealed.delete(key)) values.set(key, value);
  }
  if (sealed.size === [...all].length) return object;
  const spec = new Map(object.spec).set("sealed", sealed).set("values", values);
  return { ...object, spec };
}

function openLocally(sealed: string, secret: TendObject, key: string): Promise<string | undefined> {
  const identities = localIdentities();
  if (identities.length === 0) return Promise.resolve(undefined);
  return unseal(sealed, { ...referenceTo(secret), key }, identities).catch(() => undefined);
}

function onlyPlaceholder(secret: TendObject, key: string): Problem {
  return new Problem({
    code: "InvalidValue",
    at: sourcedSpec(secret).closest(["values", key]).keyAt,
    message: `"${key}" has only the placeholder ${PLACEHOLDER}`,
    remedy: "Write the value itself. The cluster never gives one back.",
  });
}
