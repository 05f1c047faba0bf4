import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { createPrivateKey, generateKeyPairSync, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import { CONTROL_PEER_NAME, type Credentials } from "../../apis/identity.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY_MS = 86_400_000;
const AUTHORITY_LIFE_MS = 3650 * DAY_MS;
const CERTIFICATE_LIFE_MS = 1825 * DAY_MS;
/** A new certificate must work on a host whose clock is behind. */
const BACKDATE_MS = DAY_MS;

export interface Authority {
  cert: string;
  key: string;
}

export interface Subject {
  name: string;
  kind: "node" | "user" | "invite" | "store";
  /** The uuid of a Node, so that a certificate does not outlive its Node into a namesake. */
  id?: string;
  /** Where it serves. Without hosts, the certificate is good for a client only. */
  hosts?: string[];
  lifeMs?: number;
}

export function createKeyPair(): { publicKey: string; privateKey: string } {
  return generateKeyPairSync("ec", {
    namedCurve: ALGORITHM.namedCurve,
    publicKeyEncoding: { type: "spki", format: "pem" },
    privateKeyEncoding: { type: "pkcs8", format: "pem" },
  });
}

export async function createAuthority(name: string): Promise<Authority> {
  const { publicKey, privateKey } = createKeyPair();
  const subject = [{ CN: [name] }];
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: subject,
    ...validity(AUTHORITY_LIFE_MS),
    publicKey: new x509.PublicKey(publicKey),
    signingKey: await signingKey(privateKey),
    signingAlgorithm: ALGORITHM,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
    ],
  });
  return { cert: pem(certificate), key: privateKey };
}

/** Certifies a key that was made elsewhere, so that its private half never travels. */
export async function issueCertificate(
  authority: Authority,
  subject: Subject,
  publicKey: string,
): Promise<string> {
  const certificate = await x509.X509CertificateGenerator.create({
    subject: [
      { OU: [subject.kind] },
      ...(subject.id === undefined ? [] : [{ O: [subject.id] }]),
      { CN: [subject.name] },
    ],
    issuer: new x509.X509Certificate(authority.cert).subjectName,
    ...validity(subject.lifeMs ?? CERTIFICATE_LIFE_MS),
    publicKey: new x509.PublicKey(publicKey),
    signingKey: await signingKey(authority.key),
    signingAlgorithm: ALGORITHM,
    extensions: usageOf(subject),
  });
  return pem(certificate);
}

export async function issueCredentials(
  authority: Authority,
  subject: Subject,
): Promise<Credentials> {
  const { publicKey, privateKey } = createKeyPair();
  const cert = await issueCertificate(authority, subject, publicKey);
  return { ca: authority.cert, cert, key: privateKey };
}

function usageOf({ kind, hosts }: Subject): x509.Extension[] {
  const { clientAuth, serverAuth } = x509.ExtendedKeyUsage;
  const signing = new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true);
  if (!hosts) return [signing, new x509.ExtendedKeyUsageExtension([clientAuth])];

  const names = kind === "node" ? [CONTROL_PEER_NAME, ...hosts] : hosts;
  return [
    signing,
    new x509.ExtendedKeyUsageExtension([clientAuth, serverAuth]),
    new x509.SubjectAlternativeNameExtension(
      [...new Set(names)].map((value) => ({ type: isIP(value) ? "ip" : "dns", value })),
    ),
  ];
}

function validity(lifeMs: number): { notBefore: Date; notAfter: Date } {
  const now = Date.now();
  return { notBefore: new Date(now - BACKDATE_MS), notAfter: new Date(now + lifeMs) };
}

function signingKey(privateKey: string): Promise<webcrypto.CryptoKey> {
  const der = createPrivateKey(privateKey).export({ type: "pkcs8", format: "der" });
  return webcrypto.subtle.importKey("pkcs8", der, ALGORITHM, false, ["sign"]);
}

function pem(certificate: x509.X509Certificate): string {
  return `${certificate.toString("pem")}\n`;
}
