import { Secret } from "../../apis/kinds/secret.ts";
import type { TendObject } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import type { Keyring } from "../identity/keyring.ts";
import { notFound } from "../objects/admission.ts";
import type { Edit } from "../objects/edits.ts";
import { ONLY } from "../state/cache.ts";
import type { Body, ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { editOfSecret } from "./editing.ts";
import { SecretKeys } from "./keys.ts";
import { valuesIn } from "./values.ts";

/** A control peer's access to the values of Secrets. */
export class SecretStore {
  private readonly state: State;
  private readonly readKeyring: () => Promise<Keyring>;
  private known: { keys: SecretKeys; headRevision: number } | undefined;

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
    const values = valuesIn(body);
    const { keys: known } = this.known ?? {};
    const isEnough = known && values.every(({ keyNumber }) => keyNumber <= known.latest);
    const keys = isEnough ? known : await this.keys();
    return new Map(
      values.map((it) => [it.key, keys.decrypt(it, { namespace, name, key: it.key })]),
    );
  }

  async editOf(object: TendObject, previous: ObjectRecord | undefined): Promise<Edit> {
    return editOfSecret(object, previous, await this.keys());
  }

  /** As of the last change set that this peer has seen, since only one of those changes them. */
  async keys(): Promise<SecretKeys> {
    const headRevision = this.state.cache.head.row(ONLY)?.modRevision ?? 0;
    if (this.known?.headRevision === headRevision) return this.known.keys;
    const keys = new SecretKeys(await this.readKeyring());
    this.known = { keys, headRevision };
    return keys;
  }
}
