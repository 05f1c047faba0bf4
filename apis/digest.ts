import { createHash } from "node:crypto";

/** The SHA-256 of some content, in hex. Files, blobs and large states go by this name. */
export function digestOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}
