// How a webhook's sender shows that it knows a shared secret.
import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { messageOf, Problem } from "../../apis/problem.ts";
import { bearerIn } from "../access/bearer-tokens.ts";
import type { PeerParts } from "../peer-parts.ts";

export const SIGNATURE_HEADER = "x-hub-signature-256";

/** In GitHub's format. */
export function signatureOf(body: Buffer | string, secret: string): string {
  return `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
}

/** The `token` of a webhook's Secret, without the line end that a file would have given it. */
export async function tokenIn(
  { secrets, log }: PeerParts,
  namespace: string,
  secret: string | undefined,
): Promise<string | undefined> {
  if (secret === undefined) return undefined;
  try {
    return (await secrets.valuesOf(namespace, secret)).get("token")?.replace(/\r?\n$/, "");
  } catch (error) {
    log.debug({ namespace, secret, reason: messageOf(error) }, "a webhook has no secret");
    return undefined;
  }
}

/**
 * Takes GitHub's signature, GitLab's token or a bearer token. Pass no secret for a hook that does
 * not exist: the answer is the same, so that strangers learn no names.
 */
export function requireProof(headers: Headers, body: Buffer, secret: string | undefined): void {
  const bearer = bearerIn(headers.get("authorization"));
  const isProven =
    !!secret &&
    (isSame(headers.get(SIGNATURE_HEADER), signatureOf(body, secret)) ||
      isSame(headers.get("x-gitlab-token"), secret) ||
      isSame(bearer, secret));
  if (isProven) return;
  throw new Problem({
    code: "Unauthenticated",
    message: "there is no such webhook, or the request does not prove that it knows its secret",
    remedy: "Check the URL, and send X-Hub-Signature-256, X-Gitlab-Token or a bearer token.",
  });
}

function isSame(given: string | null | undefined, wanted: string): boolean {
  const hash = (text: string): Buffer => createHash("sha256").update(text).digest();
  return typeof given === "string" && timingSafeEqual(hash(given), hash(wanted));
}
