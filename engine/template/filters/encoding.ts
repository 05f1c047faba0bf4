import { didYouMean } from "../../../apis/suggest.ts";
import { repr, str } from "../python/print.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asText } from "../runtime/expect.ts";
import type { Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";

const HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];

export function digest(algorithm: string, text: string): Buffer {
  // Loaded on first use, which most runs never reach.
  return process.getBuiltinModule("node:crypto").createHash(algorithm).update(text).digest();
}

function hash(data: Item, algorithm: Item = "sha1"): string {
  const name = asText(algorithm).toLowerCase();
  if (!HASHES.includes(name)) throw fault(`unknown hash "${name}"`, didYouMean(name, HASHES));
  return digest(name, str(data)).toString("hex");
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
  if (digits.length % 4 !== 0 && !digits.endsWith("==")) {
    throw fault("the text is not base64", 'Check that it is whole, with any "=" at its end.');
  }
  const decoder = new TextDecoder(encodingOf(encoding), { fatal: true, ignoreBOM: true });
  try {
    return decoder.decode(Buffer.from(digits, "base64"));
  } catch {
    throw fault(
      "the decoded bytes are not text",
      "Ship binary content as a file's source instead.",
    );
  }
}

const ENTITIES: Partial<Record<string, string>> = {
  "&": "&amp;",
  "<": "&lt;",
  ">": "&gt;",
  '"': "&#34;",
  "'": "&#39;",
};

function escapeHtml(text: Item): string {
  return str(text).replace(/[&<>"']/g, (character) => ENTITIES[character] ?? character);
}

export const ENCODING_FILTERS: Builtins = {
  b64encode: ["string, encoding?", encodeBase64],
  b64decode: ["string, encoding?", decodeBase64],
  hash: ["data, hashtype?", hash],
  checksum: ["data", hash],
  sha1: ["data", hash],
  md5: ["data", (data) => hash(data, "md5")],
  forceescape: ["value", escapeHtml],
};
