import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { Problem } from "../../apis/problem.ts";
import { parseRecord, serializeRecord } from "../state/records.ts";
import type { Authority } from "./certificates.ts";

const FORMAT = 1;
const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The cluster's keys. They are stored only under the root key, which is never in the store. */
export interface Keyring {
  /** Signs nodes, users and invitations. */
  authority: Authority;
  /** The only one that etcd trusts. It signs control peers alone. */
  storeAuthority: Authority;
  gossipKey: string;
}

export function randomKey(): string {
  return randomBytes(32).toString("base64");
}

/** The format's number, the nonce, the tag, then the encrypted JSON. */
export function sealKeyring(keyring: Keyring, rootKey: Buffer): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, rootKey, nonce);
  const sealed = Buffer.concat([cipher.update(serializeRecord(keyring)), cipher.final()]);
  return Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), sealed]);
}

export function openKeyring(sealed: Buffer | undefined, rootKey: Buffer): Keyring {
  try {
    if (sealed?.[0] !== FORMAT) throw new Error("it is missing, or of an unknown format");
    const tagStart = 1 + NONCE_BYTES;
    const decipher = createDecipheriv(CIPHER, rootKey, sealed.subarray(1, tagStart));
    decipher.setAuthTag(sealed.subarray(tagStart, tagStart + TAG_BYTES));
    const text = decipher.update(sealed.subarray(tagStart + TAG_BYTES));
    return parseRecord(Buffer.concat([text, decipher.final()]));
  } catch (cause) {
    throw new Problem({
      code: "Environment",
      message: "this peer cannot open the cluster's keyring",
      remedy: "Check that its pki/root.key is the same as on the other control peers.",
      cause,
    });
  }
}
