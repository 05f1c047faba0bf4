// A token names its record, which has only its digest.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { digestOf } from "../../apis/digest.ts";
import type { CredentialRecord } from "../state/records.ts";

const TOKEN = /^tend_([\da-f]{12})[\da-f]{64}_([\w.-]{1,63})$/;

export function makeToken(user: string, id: string): { token: string; digest: string } {
  const token = `tend_${id}${randomBytes(32).toString("hex")}_${user}`;
  return { token, digest: digestOf(token) };
}

/** Undefined if it is no token of tend's, as a provider's is not. */
export function readToken(token: string): { user: string; id: string } | undefined {
  const [, id, user] = TOKEN.exec(token) ?? [];
  return id === undefined || user === undefined ? undefined : { user, id };
}

export function isTokenOf(token: string, { digest }: CredentialRecord): boolean {
  return digest !== undefined && timingSafeEqual(Buffer.from(digestOf(token)), Buffer.from(digest));
}

export function bearerIn(authorization: string | null | undefined): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(authorization ?? "")?.[1];
}
