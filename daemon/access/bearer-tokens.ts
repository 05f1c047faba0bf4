// A token names its record, which has only its digest.
import { randomBytes, timingSafeEqual } from "node:crypto";
import { digestOf } from "../../apis/digest.ts";
import type { CredentialRecord } from "../state/records.ts";

const TOKEN = /^tend_([\da-f]{12})[\da-f]{64}_([\w.-]{1,63})$/;
const ANY_TOKEN = /tend_[\da-f]{32,}[\w.-]*|\beyJ[\w-]{10,}\.[\w-]{10,}\.[\w-]+/g;
const BLANK = "<token>";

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

/** Blanks out tend's tokens, even in part, a provider's, and the one that is given. */
export function withoutTokens(text: string, given?: string): string {
  const rest = given ? text.replaceAll(given, BLANK) : text;
  return rest.replace(ANY_TOKEN, BLANK);
}

export function bearerIn(authorization: string | null | undefined): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(authorization ?? "")?.[1];
}
