// WireGuard's keys are X25519, in base64.
import { createPrivateKey, createPublicKey, randomBytes } from "node:crypto";
import { writePrivateFile } from "../../apis/private-file.ts";
import { Problem } from "../../apis/problem.ts";
import { textIfThere } from "../system/text-files.ts";

export const WIREGUARD_KEY = /^[A-Za-z\d+/]{42}[AEIMQUYcgkosw048]=$/;
const KEY_BYTES = 32;
/** What RFC 8410 puts before a private key. */
const PKCS8_HEADER = Buffer.from("302e020100300506032b656e04220420", "hex");

export function usualKeyFile(device: string): string {
  return `/etc/wireguard/${device}.key`;
}

/** Undefined if there is no such file. */
export function publicKeyIn(file: string): string | undefined {
  const text = textIfThere(file)?.trim();
  if (text === undefined) return undefined;
  if (WIREGUARD_KEY.test(text)) return publicKeyOf(text);
  throw new Problem({
    code: "InvalidValue",
    message: `${file} holds no WireGuard key`,
    remedy: 'Put there what "wg genkey" prints, or remove it to have one made.',
  });
}

/** Makes the private key if there is none. Returns the public one. */
export function ensureKey(file: string): string {
  const known = publicKeyIn(file);
  if (known !== undefined) return known;
  const privateKey = randomBytes(KEY_BYTES).toString("base64");
  writePrivateFile(file, `${privateKey}\n`);
  return publicKeyOf(privateKey);
}

function publicKeyOf(privateKey: string): string {
  const key = Buffer.concat([PKCS8_HEADER, Buffer.from(privateKey, "base64")]);
  const pair = createPrivateKey({ key, format: "der", type: "pkcs8" });
  const encoded = createPublicKey(pair).export({ format: "der", type: "spki" });
  return encoded.subarray(-KEY_BYTES).toString("base64");
}
