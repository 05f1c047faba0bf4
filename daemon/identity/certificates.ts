import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { createPrivateKey, createPublicKey, webcrypto } from "node:crypto";
import { isIP } from "node:net";
import { CONTROL_PEER_NAME, type Credentials } from "../../apis/identity.ts";
import { Problem } from "../../apis/problem.ts";
import { createKeyPair, CURVE } from "./key-pair.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: CURVE, hash: "SHA-256" };
const NODE_NAME = "node.tend.internal";
const DAY_MS = 86_400_000;
const AUTHORITY_LIFE_MS = 3650 * DAY_MS;
/** A new certificate must work on a host whose clock is behind. */
const BACKDATE_MS = DAY_MS;

export interface Authority {
  cert: string;
  key: string;
  /** Its key as the authority before it certified that, for those who trust only the earlier one. */
  bridge?: string;
}

export interface Subject {
  name: string;
  kind: "node" | "user" | "invite" | "store" | "domain";
  /** The uuid of a Node or the id of a User's credential. The certificate is void without that. */
  id?: string;
  /** Where it serves. Without hosts, only a node's can serve, and only to other nodes' hops. */
  hosts?: string[];
  /** The default is a day. */
  lifeMs?: number;
  trustNumber?: number;
}

export async function createAuthority(name: string, earlier?: Authority): Promise<Authority> {
  const { publicKey, privateKey } = createKeyPair();
  const subject = [{ CN: [name] }];
  const certify = async (by: Authority | undefined): Promise<string> => {
    const certificate = await x509.X509CertificateGenerator.create({
      subject,
      issuer: by ? new x509.X509Certificate(by.cert).subjectName : subject,
      ...validity(AUTHORITY_LIFE_MS),
      publicKey: new x509.PublicKey(publicKey),
      signingKey: await signingKey(by?.key ?? privateKey),
      signingAlgorithm: ALGORITHM,
      extensions: [
        // Room for one bridge beneath it.
        new x509.BasicConstraintsExtension(true, by ? 0 : 1, true),
        new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      ],
    });
    return pem(certificate);
  };
  const bridge = earlier && (await certify(earlier));
  return { cert: await certify(undefined), key: privateKey, bridge };
}

export function refuseOddKey(publicKey: string): void {
  try {
    const isPublic = publicKey.startsWith("-----BEGIN PUBLIC KEY-----");
    if (isPublic && createPublicKey(publicKey).asymmetricKeyType === "ec") return;
  } catch {
    // Refused below, like a key of another type.
  }
  const message = "a public key must be ECDSA, in PEM";
  throw new Problem({ code: "Refused", message, remedy: "Let the tend command make it." });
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
      { L: [String(subject.trustNumber ?? 1)] },
      { CN: [subject.name] },
    ],
    issuer: new x509.X509Certificate(authority.cert).subjectName,
    ...validity(subject.lifeMs ?? DAY_MS),
    publicKey: new x509.PublicKey(publicKey),
    signingKey: await signingKey(authority.key),
    signingAlgorithm: ALGORITHM,
    extensions: usageOf(subject),
  });
  return pem(certificate) + (authority.bridge ?? "");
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
  if (!hosts && kind !== "node") return [signing, new x509.ExtendedKeyUsageExtension([clientAuth])];

  // A certificate without names would be good for its CN, which a node chooses itself.
  const names = kind === "node" && hosts ? [CONTROL_PEER_NAME, ...hosts] : (hosts ?? [NODE_NAME]);
  return [
    signing,
    new x509.ExtendedKeyUsageExtension(kind === "domain" ? [serverAuth] : [clientAuth, serverAuth]),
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
