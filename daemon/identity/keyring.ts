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
  /** The certificates of the two before them, for as long as those are trusted too. */
  retiring?: { authority: string; storeAuthority: string };
  /** Grows when an authority comes or goes. Certificates carry it. */
  trustNumber: number;
  /** Packets are sealed with the first. There is a second only while the key is being replaced. */
  gossipKeys: string[];
  /** Whether that second is the new one. */
  isGossipKeyComing?: boolean;
  /** The sealing key, and the first keys of Secrets, are derived from it. */
  seed: string;
  /** One for each time that the keys of Secrets have been rotated, oldest first. */
  secretSeeds?: string[];
}

export function randomKey(): string {
  return randomBytes(32).toString("base64");
}

/** The certificates of the authorities that are trusted now, in PEM. */
export function trustedBy(keyring: Keyring, which: "authority" | "storeAuthority"): string {
  return keyring[which].cert + (keyring.retiring?.[which] ?? "");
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
