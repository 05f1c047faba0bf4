// `tend secret rotate` and `tend secret rekey`, each of which is one change set.
import { setImmediate } from "node:timers/promises";
import { Secret } from "../../apis/kinds/secret.ts";
import { referenceTo } from "../../apis/object.ts";
import { generateValue, keysToRotate } from "../../apis/secrets/generating.ts";
import { randomKey, sealKeyring, type Keyring } from "../identity/keyring.ts";
import { notFound } from "../objects/admission.ts";
import { putObject } from "../objects/edits.ts";
import { raiseEvent } from "../objects/events.ts";
import { ONLY } from "../state/cache.ts";
import { KEYRING_KEY, type EncryptedValue, type ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn, type World } from "../state/world.ts";
import type { Proposal } from "../state/writer.ts";
import type { Operation } from "../store/store.ts";
import { SecretKeys } from "./keys.ts";
import { ValueMaker, valuesIn, withValues } from "./values.ts";

export async function proposeRotation(
  state: State,
  world: World,
  secretKeys: SecretKeys,
  { namespace, name, keys: asked }: { namespace: string; name: string; keys: string[] },
): Promise<Proposal<{ keys: string[] }>> {
  const secret = world.find(Secret, namespace, name);
  if (!secret)
    throw notFound({ kind: Secret.name, namespace, name }, world.list(Secret, namespace));
  const recipes = keysToRotate(name, specIn(Secret, secret).generate, asked);
  const maker = new ValueMaker(secretKeys, { namespace, name }, secret);
  const values = valuesIn(secret.body).map((kept) => {
    const recipe = recipes.get(kept.key);
    return recipe ? maker.make(kept.key, generateValue(recipe), "generate") : kept;
  });

  const keys = [...recipes.keys()];
  const event = raiseEvent(state.cache, namespace, {
    type: "secret/rotated",
    summary: `Secret "${name}" has new generated values`,
    data: { secret: name, keys },
  });
  const record = withValues(secret, values, secret.body.encrypted?.problem);
  return { operations: [await putObject(state, record), event], answer: { keys } };
}

/** The older keys stay in the keyring, for what runs have pinned and what is sealed in git. */
export async function proposeRekeying(
  state: State,
  keyring: Keyring,
  rootKey: Buffer,
): Promise<Proposal<{ keyNumber: number; secrets: number }>> {
  const { cache } = state;
  const cluster = cache.cluster.get(ONLY);
  if (!cluster) throw new Error("a change set was proposed before the cache had loaded");
  const next = { ...keyring, secretSeeds: [...(keyring.secretSeeds ?? []), randomKey()] };
  const keys = new SecretKeys(next);

  const writes: Operation[] = [];
  for (const { value: secret } of cache.objects.rows(`${Secret.name}/`)) {
    const record = withValues(secret, encryptedAnew(secret, keys), secret.body.encrypted?.problem);
    writes.push(await putObject(state, record));
    await setImmediate();
  }
  return {
    operations: [cache.cluster.put(ONLY, { ...cluster, keyNumber: keys.latest }), ...writes],
    // At the instant of the commit, so that no value is ever under a key that the keyring lacks.
    beside: [{ kind: "put", key: KEYRING_KEY, value: sealKeyring(next, rootKey) }],
    answer: { keyNumber: keys.latest, secrets: writes.length },
  };
}

/** Each keeps its version, so nothing runs again. One that is damaged stays as it is. */
function encryptedAnew(secret: ObjectRecord, keys: SecretKeys): EncryptedValue[] {
  return valuesIn(secret.body).map((stored) => {
    const slot = { ...referenceTo(secret), key: stored.key };
    const value = keys.tryDecrypting(stored, slot);
    return value === undefined ? stored : { ...stored, ...keys.encrypt(value, slot) };
  });
}
