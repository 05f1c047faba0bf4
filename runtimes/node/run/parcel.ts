// What a node sends to specialise an instance: a line of JSON, and then a signed tar.
import { createHash, createPublicKey, type KeyObject, verify } from "node:crypto";
import type { IncomingMessage } from "node:http";
import { Refusal } from "./reply.ts";

export interface Parcel {
  env: Record<string, string>;
  tar: Buffer;
}

interface Label {
  signature?: unknown;
  env?: Record<string, string>;
}

const MAX_PARCEL_BYTES = 1024 ** 3;

export function signerFrom(hex: string): KeyObject {
  const x = Buffer.from(hex, "hex").toString("base64url");
  return createPublicKey({ format: "jwk", key: { kty: "OKP", crv: "Ed25519", x } });
}

export function signedTextOf(tar: Buffer): Buffer {
  return Buffer.from(`tend artifact 1\n${createHash("sha256").update(tar).digest("hex")}`);
}

export function readParcel(incoming: IncomingMessage): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    incoming.on("data", (chunk: Buffer) => {
      size += chunk.length;
      if (size <= MAX_PARCEL_BYTES) chunks.push(chunk);
      else reject(new Refusal(413, "The artifact is larger than 1 GiB."));
    });
    incoming.on("end", () => resolve(Buffer.concat(chunks.splice(0))));
    incoming.on("error", () => reject(new Refusal(400, "The artifact was cut short.")));
  });
}

function parseLabel(line: string): Label {
  try {
    return (JSON.parse(line) as Label | null) ?? {};
  } catch {
    return {};
  }
}

/** Refuses all that the cluster has not signed. */
export function openParcel(body: Buffer, signer: KeyObject): Parcel {
  const end = body.indexOf("\n");
  const { signature, env = {} } = parseLabel(body.toString("utf8", 0, end));
  if (typeof signature !== "string" || !/^[0-9a-f]{128}$/i.test(signature)) {
    throw new Refusal(403, "The artifact has no signature.");
  }
  const tar = body.subarray(end + 1);
  if (!verify(null, signedTextOf(tar), signer, Buffer.from(signature, "hex"))) {
    throw new Refusal(403, "The artifact's signature is wrong.");
  }
  return { env, tar };
}
