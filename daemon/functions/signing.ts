// The cluster's signature on artifacts. Its key comes of the keyring's seed, so all peers have it.
import { createPrivateKey, createPublicKey, hkdfSync, sign, type KeyObject } from "node:crypto";
import type { Keyring } from "../identity/keyring.ts";

const KEY_BYTES = 32;
const PURPOSE = "tend artifact signing 1";
/** What PKCS #8 has before the bytes of an Ed25519 key. */
const KEY_PREFIX = Buffer.from("302e020100300506032b657004220420", "hex");

/** In hexadecimal, as is the digest, which is the artifact's SHA-256. */
export function signArtifact(keyring: Pick<Keyring, "seed">, digest: string): string {
  return sign(null, Buffer.from(`tend artifact 1\n${digest}`), keyOf(keyring)).toString("hex");
}

export function signingKeyOf(keyring: Pick<Keyring, "seed">): string {
  const spki = createPublicKey(keyOf(keyring)).export({ type: "spki", format: "der" });
  return spki.subarray(-KEY_BYTES).toString("hex");
}

function keyOf({ seed }: Pick<Keyring, "seed">): KeyObject {
  const bytes = Buffer.from(hkdfSync("sha256", seed, "", PURPOSE, KEY_BYTES));
  return createPrivateKey({
    key: Buffer.concat([KEY_PREFIX, bytes]),
    format: "der",
    type: "pkcs8",
  });
}
