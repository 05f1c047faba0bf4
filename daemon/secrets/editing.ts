// Turns the manifest of a Secret into its stored form, which holds no plain value.
import { LARGEST_SECRET_BYTES, PLACEHOLDER, Secret } from "../../apis/kinds/secret.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { referenceTo, sourcedSpec, type TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { generateValue } from "../../apis/secrets/generating.ts";
import { unseal } from "../../apis/secrets/sealing.ts";
import { editOf, type Edit } from "../objects/edits.ts";
import type { EncryptedValue, ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { SecretKeys } from "./keys.ts";
import { changesBetween, ValueMaker, valuesIn, withValues } from "./values.ts";
import { withVaultValues, type Contents } from "./vault/merging.ts";
import type { Reading } from "./vault/reader.ts";

/** `reading` is what Vault has just said, if it has been asked. */
export async function editOfSecret(
  object: TendObject,
  previous: ObjectRecord | undefined,
  keys: SecretKeys,
  reading?: Reading,
): Promise<Edit> {
  const maker = new ValueMaker(keys, referenceTo(object), previous);
  const own = [
    ...givenValues(object, maker),
    ...(await sealedValues(object, previous, maker, keys)),
    ...generatedValues(object, maker),
  ];
  refuseTooLarge(object, own);
  const { vault } = specOf(Secret, object);
  const isSameSource = previous && specIn(Secret, previous).vault?.path === vault?.path;
  const { values, problem }: Contents = vault
    ? withVaultValues(own, maker, reading, isSameSource ? previous : undefined)
    : { values: own };

  const before = previous ? valuesIn(previous.body) : [];
  const edit = editOf(withoutPositions(object), previous);
  const record = withValues(edit.record, values, problem);
  // What Vault holds is no part of the manifest, which may be unchanged all the same.
  const ownBefore = before.filter(({ origin }) => origin !== "vault");
  if (previous && changesBetween(ownBefore, own).length > 0) {
    edit.action = "configured";
    record.metadata.generation = previous.metadata.generation + 1;
  }
  return { ...edit, record, keyChanges: changesBetween(before, values) };
}

/** The positions of its parts would tell how long a value is. */
function withoutPositions({ source, ...rest }: TendObject): TendObject {
  if (!source) return rest;
  const [line, column] = source.positions;
  return { ...rest, source: { file: source.file, positions: [line, column] } };
}

function givenValues(object: TendObject, maker: ValueMaker): EncryptedValue[] {
  return [...(specOf(Secret, object).values ?? [])].map(([key, value]) => {
    if (value !== PLACEHOLDER) return maker.make(key, value, "values");
    const kept = maker.kept(key);
    if (kept) return { ...kept, origin: "values" };
    throw new Problem({
      code: "InvalidValue",
      at: sourcedSpec(object).closest(["values", key]).keyAt,
      message: `Secret "${object.metadata.name}" has no stored value of "${key}" to keep`,
      remedy: `Write the value instead of ${PLACEHOLDER}.`,
    });
  });
}

async function sealedValues(
  object: TendObject,
  previous: ObjectRecord | undefined,
  maker: ValueMaker,
  keys: SecretKeys,
): Promise<EncryptedValue[]> {
  const values: EncryptedValue[] = [];
  const earlier = previous && specIn(Secret, previous).sealed;
  for (const [key, sealed] of specOf(Secret, object).sealed ?? []) {
    const slot = { ...referenceTo(object), key };
    const kept = earlier?.get(key) === sealed ? maker.kept(key) : undefined;
    const { at } = sourcedSpec(object).closest(["sealed", key]);
    const value =
      (kept && keys.tryDecrypting(kept, slot)) ??
      (await unseal(sealed, slot, await keys.identities(), at));
    values.push(maker.make(key, value, "sealed"));
  }
  return values;
}

function generatedValues(object: TendObject, maker: ValueMaker): EncryptedValue[] {
  return [...(specOf(Secret, object).generate ?? [])].map(([key, recipe]) => {
    const kept = maker.kept(key);
    return kept?.origin === "generate" ? kept : maker.make(key, generateValue(recipe), "generate");
  });
}

function refuseTooLarge(object: TendObject, values: readonly EncryptedValue[]): void {
  const bytes = values.reduce((sum, it) => sum + Buffer.byteLength(it.bytes, "base64"), 0);
  if (bytes <= LARGEST_SECRET_BYTES) return;
  throw new Problem({
    code: "LimitExceeded",
    at: sourcedSpec(object).at,
    message: `Secret "${object.metadata.name}" holds more than 1 MiB`,
    remedy: "Keep only the key in it, and have the nodes fetch and decrypt large files.",
  });
}
