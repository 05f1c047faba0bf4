import { parsedText, type Schema } from "./schema/fields.ts";

/** By the length of a digest in hexadecimal. */
const BY_LENGTH: Record<number, string | undefined> = { 64: "sha256", 128: "sha512", 40: "sha1" };

export const ALGORITHMS = ["sha256", "sha512", "sha1"];

/** In one spelling: the algorithm, a colon, and the digest in lower case. */
export function checksum(): Schema<string> {
  const remedy = 'Write "sha256:" and its 64 hexadecimal digits. sha512 and sha1 work too.';
  return parsedText("a checksum", remedy, (text) => {
    const [, named, digest = ""] =
      /^(?:(\w+): *)?([\da-f]+)$/.exec(text.trim().toLowerCase()) ?? [];
    const algorithm = BY_LENGTH[digest.length];
    return algorithm && (named ?? algorithm) === algorithm ? `${algorithm}:${digest}` : undefined;
  });
}

export function algorithmOf(checksum: string): string {
  return checksum.slice(0, checksum.indexOf(":"));
}
