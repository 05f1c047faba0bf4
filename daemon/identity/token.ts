import { deflateSync, inflateSync } from "node:zlib";
import type { Credentials } from "../../apis/identity.ts";
import { Problem } from "../../apis/problem.ts";
import { parseRecord, serializeRecord } from "../state/records.ts";

const PREFIX = "tend1_";
const LARGEST_TOKEN_BYTES = 64 * 1024;

/**
 * A join token holds the cluster's CA, which pins it, and a client certificate that is good for one
 * join. So joining is mutual TLS like every other call of a node.
 */
export interface JoinToken {
  endpoints: string[];
  credentials: Credentials;
  expiresAt: string;
  /** The node that it lets back in, if it is for no new one. */
  node?: string;
}

export function encodeToken(token: JoinToken): string {
  return PREFIX + deflateSync(serializeRecord(token)).toString("base64url");
}

export function decodeToken(text: string): JoinToken {
  try {
    // Terminals and mail break long lines.
    const compact = text.replace(/\s+/g, "");
    if (!compact.startsWith(PREFIX)) throw new Error("wrong prefix");
    const packed = Buffer.from(compact.slice(PREFIX.length), "base64url");
    return parseRecord(inflateSync(packed, { maxOutputLength: LARGEST_TOKEN_BYTES }));
  } catch (cause) {
    throw new Problem({
      code: "InvalidValue",
      message: "that is not a whole join token",
      remedy: `Copy all that "tend invite" printed; it starts with ${PREFIX}.`,
      cause,
    });
  }
}
