// Authenticated encryption of what the store holds.
import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";

const FORMAT = 1;
const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

/** The format's number, the nonce, the tag, then the encrypted bytes. */
export function encrypt(plain: Buffer, key: Buffer): Buffer {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv(CIPHER, key, nonce);
  const sealed = Buffer.concat([cipher.update(plain), cipher.final()]);
  return Buffer.concat([Buffer.of(FORMAT), nonce, cipher.getAuthTag(), sealed]);
}

/** Throws unless `encrypt` made exactly these bytes with this key. */
export function decrypt(sealed: Buffer | undefined, key: Buffer): Buffer {
  if (sealed?.[0] !== FORMAT) throw new Error("it is missing, or of an unknown format");
  const tagStart = 1 + NONCE_BYTES;
  const nonce = sealed.subarray(1, tagStart);
  const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
  decipher.setAuthTag(sealed.subarray(tagStart, tagStart + TAG_BYTES));
  const plain = decipher.update(sealed.subarray(tagStart + TAG_BYTES));
  return Buffer.concat([plain, decipher.final()]);
}
