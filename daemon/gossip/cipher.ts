import { createCipheriv, createDecipheriv, createHmac, randomBytes } from "node:crypto";

export const VERSION = 1;
export const KEY_BYTES = 32;

const SALT_BYTES = 16;
const HEADER_BYTES = 1 + SALT_BYTES;
const TAG_BYTES = 16;
export const SEAL_BYTES = HEADER_BYTES + TAG_BYTES;

/** Each packet has a key of its own, so one nonce serves for all. */
const NONCE = Buffer.alloc(12);

export function seal(plain: Uint8Array, key: Buffer): Buffer {
  const header = Buffer.concat([Buffer.of(VERSION), randomBytes(SALT_BYTES)]);
  const cipher = createCipheriv("aes-256-gcm", packetKey(key, header), NONCE);
  return Buffer.concat([header, cipher.update(plain), cipher.final(), cipher.getAuthTag()]);
}

/** Gives nothing unless the datagram is of this version and was sealed with one of the keys. */
export function unseal(datagram: Buffer, keys: readonly Buffer[]): Buffer | undefined {
  if (datagram.length < SEAL_BYTES || datagram[0] !== VERSION) return undefined;
  const header = datagram.subarray(0, HEADER_BYTES);
  for (const key of keys) {
    const decipher = createDecipheriv("aes-256-gcm", packetKey(key, header), NONCE);
    decipher.setAuthTag(datagram.subarray(-TAG_BYTES));
    const plain = decipher.update(datagram.subarray(HEADER_BYTES, -TAG_BYTES));
    try {
      decipher.final();
      return plain;
    } catch {
      // Not this key.
    }
  }
  return undefined;
}

function packetKey(key: Buffer, header: Buffer): Buffer {
  return createHmac("sha256", key).update("tend gossip").update(header).digest();
}
