import { randomBytes } from "node:crypto";
import { parseRecord, serializeRecord } from "../state/records.ts";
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

/** Undefined if it is not under that key. */
export function openKeyring(sealed: Buffer | undefined, rootKey: Buffer): Keyring | undefined {
  try {
    return parseRecord(decrypt(sealed, rootKey));
  } catch {
    return undefined;
  }
}
