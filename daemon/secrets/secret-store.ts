import { Secret } from "../../apis/kinds/secret.ts";
import { specOf } from "../../apis/manifests/spec.ts";
import { referenceTo, type TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { ValueMap } from "../../apis/values/value.ts";
import type { Keyring } from "../identity/keyring.ts";
import { notFound } from "../objects/admission.ts";
import type { Edit } from "../objects/edits.ts";
import type { Body, ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { editOfSecret } from "./editing.ts";
import { SecretKeys } from "./keys.ts";
import { valuesIn } from "./values.ts";
import { credentialsInVault, missingCredentials } from "./vault/login.ts";
import { VaultReader, type Reading, type VaultSecret } from "./vault/reader.ts";

const PRELOAD = { atOnce: 8, withinMs: 5000 };

/** A control peer's access to the values of Secrets. */
export class SecretStore {
  private readonly state: State;
  private readonly readKeyring: () => Promise<Keyring>;
  private readonly vault = new VaultReader();
  /** By the spec of the object that each was made for. */
  private readonly readings = new WeakMap<ValueMap, Reading>();

  constructor(state: State, readKeyring: () => Promise<Keyring>) {
    this.state = state;
    this.readKeyring = readKeyring;
  }

  /** For the cluster's own use, so its target does not matter. Throws if it is not to be had. */
  async valuesOf(namespace: string, name: string): Promise<Map<string, string>> {
    const { world } = this.state;
    const secret = world.find(Secret, namespace, name);
    if (secret) return this.open(namespace, name, secret.body);
    throw notFound({ kind: Secret.name, namespace, name }, world.list(Secret, namespace));
  }

  /** Throws if they cannot be decrypted, or could not be loaded. */
  async open(namespace: string, name: string, body: Body): Promise<Map<string, string>> {
    if (body.encrypted?.problem) throw new Problem(body.encrypted.problem);
    const keys = await this.keys();
    return new Map(
      valuesIn(body).map((it) => [it.key, keys.decrypt(it, { namespace, name, key: it.key })]),
    );
  }

  /** They are at least as new as anything that this peer has cached. */
  async keys(): Promise<SecretKeys> {
    return new SecretKeys(await this.readKeyring());
  }

  async editOf(object: TendObject, previous: ObjectRecord | undefined): Promise<Edit> {
    return editOfSecret(object, previous, await this.keys(), this.readings.get(object.spec));
  }

  /**
   * Asks Vault ahead of `editOf`, so that the runs of an apply or a plan have its values, and no
   * other write waits for it. What there is no time for is left to the leader.
   */
  async preload(objects: readonly TendObject[]): Promise<void> {
    const secrets = objects.filter(({ kind }) => kind === Secret.name);
    const queue = secrets.filter(({ spec }) => spec.has("vault"));
    if (queue.length === 0) return;
    await this.state.sync();

    const giveUpAt = performance.now() + PRELOAD.withinMs;
    const work = async (): Promise<void> => {
      for (let next = queue.shift(); next && performance.now() < giveUpAt; next = queue.shift()) {
        const source = specOf(Secret, next).vault;
        const reading = source && (await this.readVault({ ...referenceTo(next), source }, secrets));
        if (reading) this.readings.set(next.spec, reading);
      }
    };
    await Promise.all(Array.from({ length: PRELOAD.atOnce }, work));
  }

  /** Its credentials are looked for in its own namespace alone, first among `submitted`. */
  readVault(secret: VaultSecret, submitted: readonly TendObject[] = []): Promise<Reading> {
    const { namespace, source } = secret;
    return this.vault.read(secret, async () => {
      const stored = this.state.world.find(Secret, namespace, source.secret);
      const given = submitted.find(
        ({ metadata }) => metadata.namespace === namespace && metadata.name === source.secret,
      );
      const record = given ? (await this.editOf(given, stored)).record : stored;
      if (!record) throw missingCredentials(source);
      if (specIn(Secret, record).vault) throw credentialsInVault(source);
      return this.open(namespace, source.secret, record.body);
    });
  }
}
