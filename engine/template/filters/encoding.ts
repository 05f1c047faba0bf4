import { didYouMean } from "../../../apis/suggest.ts";
import { repr, str } from "../python/print.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asText } from "../runtime/expect.ts";
import type { Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

const STEPS_A_DIGEST = 2;

/** Python's names, each with OpenSSL's. */
const HASHES = new Map([
  ...["md5", "sha1", "sha224", "sha256", "sha384", "sha512"].map((name) => [name, name] as const),
  ...[224, 256, 384, 512].map((bits) => [`sha3_${bits}`, `sha3-${bits}`] as const),
  ["blake2b", "blake2b512"],
  ["blake2s", "blake2s256"],
]);

export function digest(algorithm: string, data: string | Buffer): Buffer {
  spend(STEPS_A_DIGEST);
  // Loaded on first use, which most runs never reach.
  return process.getBuiltinModule("node:crypto").hash(algorithm, data, "buffer");
}

function hash(data: Item, algorithm: Item = "sha1"): string {
  const name = asText(algorithm).toLowerCase();
  const known = HASHES.get(name);
  if (!known) throw fault(`unknown hash "${name}"`, didYouMean(name, HASHES.keys()));
  return digest(known, str(data)).toString("hex");
}

function encodingOf(name: Item): "utf-8" | "utf-16le" {
  const plain = asText(name).toLowerCase().replace(/[-_]/g, "");
  if (plain === "utf8") return "utf-8";
  if (plain === "utf16le") return "utf-16le";
  throw fault(`the encoding ${repr(name)} is not supported`, "Use utf-8 or utf-16-le.");
}

function encodeBase64(text: Item, encoding: Item = "utf-8"): string {
  return Buffer.from(str(text), encodingOf(encoding)).toString("base64");
}

function decodeBase64(text: Item, encoding: Item = "utf-8"): string {
  const digits = str(text).replace(/[^A-Za-z\d+/=]/g, "");
  // As in Python, the padding ends the text.
  const [body = ""] = digits.split("=", 1);
  const padding = ["", undefined, "==", "="][body.length % 4];
  if (
    padding === "" ? /=[^=]/.test(digits) : !padding || !digits.startsWith(padding, body.length)
  ) {
    throw fault("the text is not base64", 'Check that it is whole, with any "=" at its end.');
  }
  const decoder = new TextDecoder(encodingOf(encoding), { fatal: true, ignoreBOM: true });
  try {
    return decoder.decode(Buffer.from(body, "base64"));
  } catch {
    throw fault(
      "the decoded bytes are not text",
      'Give the base64 to a "file" step as it is, with "encoding: base64".',
    );
  }
}

const ANSIBLE_NAMESPACE = "361e6d51-faec-444a-9079-341386da8e2e";

/** A UUID of version 5. */
function toUuid(name: Item, namespace: Item = ANSIBLE_NAMESPACE): string {
  const digits = asText(namespace).replace(/urn:|uuid:|[-{}]/g, "");
  if (!/^[\da-f]{32}$/i.test(digits)) {
    throw fault(`${repr(namespace)} is not a UUID`, "Give 32 hexadecimal digits.");
  }
  const bytes = digest("sha1", Buffer.concat([Buffer.from(digits, "hex"), Buffer.from(str(name))]));
  bytes[6] = (bytes.readUInt8(6) & 0x0f) | 0x50;
  bytes[8] = (bytes.readUInt8(8) & 0x3f) | 0x80;
  return bytes.toString("hex", 0, 16).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
}

export const ENCODING_FILTERS: Builtins = {
  b64encode: ["string, encoding?", encodeBase64],
  b64decode: ["string, encoding?", decodeBase64],
  hash: ["data, hashtype?", hash],
  checksum: ["data", hash],
  sha1: ["data", hash],
  md5: ["data", (data) => hash(data, "md5")],
  to_uuid: ["string, namespace?", toUuid],
};
