import { randomBytes } from "node:crypto";
import { issueCertificate, refuseOddKey } from "../identity/certificates.ts";
import { trustedBy, type Keyring } from "../identity/keyring.ts";
import type { CredentialRecord } from "../state/records.ts";

/** Of a certificate that renews, which the CLI has it do whenever it is used. */
export const USER_CERTIFICATE_LIFE_MS = 365 * 86_400_000;

export interface Order extends Pick<CredentialRecord, "issuedBy" | "note"> {
  user: string;
  publicKey: string;
  /** Without it, the certificate renews. */
  lifeMs?: number;
}

export interface UserCertificate {
  id: string;
  cert: string;
  ca: string;
  record: CredentialRecord;
}

export function newCredentialId(): string {
  return randomBytes(6).toString("hex");
}

/** It is good once its record is stored. */
export async function certifyUser(
  keyring: Keyring,
  { user, publicKey, lifeMs: fixedMs, issuedBy, note }: Order,
  id = newCredentialId(),
): Promise<UserCertificate> {
  refuseOddKey(publicKey);
  const { trustNumber } = keyring;
  const lifeMs = fixedMs ?? USER_CERTIFICATE_LIFE_MS;
  const subject = { name: user, kind: "user", id, lifeMs, trustNumber } as const;
  const record: CredentialRecord = {
    kind: "certificate",
    createdAt: new Date().toISOString(),
    expiresAt: new Date(Date.now() + lifeMs).toISOString(),
    issuedBy,
    note,
    trustNumber,
    renews: fixedMs === undefined || undefined,
  };
  const cert = await issueCertificate(keyring.authority, subject, publicKey);
  return { id, cert, ca: trustedBy(keyring, "authority"), record };
}
