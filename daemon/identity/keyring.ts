import { randomBytes } from "node:crypto";
import { Problem } from "../../apis/problem.ts";
import { KEYRING_KEY, parseRecord, serializeRecord } from "../state/records.ts";
import type { Store } from "../store/store.ts";
import type { Authority } from "./certificates.ts";
import { decrypt, encrypt } from "./cipher.ts";

/** The cluster's keys. They are stored only under the root key, which is never in the store. */
export interface Keyring {
  /** Signs nodes, users and invitations. */
  authority: Authority;
  /** The only one that etcd trusts. It signs control peers alone. */
  storeAuthority: Authority;
  gossipKey: string;
  /** One for each time that the keys of Secrets have been rotated, oldest first. */
  secretSeeds?: string[];
}

export function randomKey(): string {
  return randomBytes(32).toString("base64");
}

export function sealKeyring(keyring: Keyring, rootKey: Buffer): Buffer {
  return encrypt(serializeRecord(keyring), rootKey);
}

function openKeyring(sealed: Buffer | undefined, rootKey: Buffer): Keyring {
  try {
    return parseRecord(decrypt(sealed, rootKey));
  } catch (cause) {
    throw new Problem({
      code: "Environment",
      message: "this peer cannot open the cluster's keyring",
      remedy: "Check that its pki/root.key is the same as on the other control peers.",
      cause,
    });
  }
}

export async function readKeyring(store: Store, rootKey: Buffer): Promise<Keyring> {
  return openKeyring((await store.get(KEYRING_KEY))?.value, rootKey);
}
