// What a certificate says of its holder. Unlike issuing one, this needs no library.
import { X509Certificate } from "node:crypto";

export interface Holder {
  kind: string;
  name: string;
  /** The uuid of a Node, or the id of a User's credential. */
  id: string;
  trustNumber: number;
  expiresAt: number;
}

/** Not by `toLegacyObject`: in Node 20, that breaks `node:tls` if it has not been loaded yet. */
export function holderOf(certificate: string | X509Certificate): Holder {
  const { subject, validTo } =
    typeof certificate === "string" ? new X509Certificate(certificate) : certificate;
  const field = (name: string): string =>
    subject
      .split("\n")
      .find((line) => line.startsWith(`${name}=`))
      ?.slice(name.length + 1) ?? "";
  return {
    kind: field("OU"),
    name: field("CN"),
    id: field("O"),
    trustNumber: Number(field("L")),
    expiresAt: Date.parse(validTo),
  };
}

/** After a third of its life, which leaves the rest for its holder to be away in. */
export function renewalTimeOf({ expiresAt }: Pick<Holder, "expiresAt">, lifeMs: number): number {
  return expiresAt - (lifeMs * 2) / 3;
}

export function certificatesIn(pem: string): string[] {
  return pem.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----\n?/g) ?? [];
}
