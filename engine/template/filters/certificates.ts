import type { X509Certificate } from "node:crypto";
import { readAddress, printHost } from "../python/address.ts";
import { spend } from "../runtime/budget.ts";
import type { Builtins } from "../runtime/builtin.ts";
import { asText } from "../runtime/expect.ts";
import type { Dict, Item } from "../runtime/item.ts";
import { fault } from "../runtime/problems.ts";
import { digest } from "./encoding.ts";

const STEPS_A_CERTIFICATE = 5000;
const HASHES = ["md5", "sha1", "sha224", "sha256", "sha384", "sha512"];
const LONG_NAMES: Partial<Record<string, string>> = {
  C: "countryName",
  CN: "commonName",
  DC: "domainComponent",
  GN: "givenName",
  L: "localityName",
  O: "organizationName",
  OU: "organizationalUnitName",
  SN: "surname",
  ST: "stateOrProvinceName",
  UID: "userId",
  street: "streetAddress",
};

function parse(pem: string): X509Certificate {
  spend(STEPS_A_CERTIFICATE);
  try {
    return new (process.getBuiltinModule("node:crypto").X509Certificate)(pem);
  } catch {
    throw fault("the text is not a certificate", "Give it the contents of a PEM file.");
  }
}

/** Node gives a name as lines of `CN=value`, with backslashes before commas and the like. */
function fieldsOf(name: string | undefined): [string, string][] {
  return (name?.split(/\n| \+ /) ?? []).map((field) => {
    const [, key = "", value = ""] = /^([^=]*)=(.*)$/s.exec(field) ?? [];
    return [LONG_NAMES[key] ?? key, value.replace(/\\(.)/g, "$1")];
  });
}

function alternativeName(name: string): string {
  const address = name.startsWith("IP Address:") ? readAddress(name.slice(11)) : undefined;
  return address ? `IP:${printHost(address)}` : name;
}

function timeOf(date: string): string {
  return new Date(date).toISOString().replace(/[-:T]|\.\d+/g, "");
}

function fingerprintsOf(bytes: Buffer): Dict {
  const spell = (hash: string): string =>
    digest(hash, bytes)
      .toString("hex")
      .replace(/..(?!$)/g, "$&:");
  return new Map(HASHES.map((hash) => [hash, spell(hash)]));
}

function describeCertificate(pem: Item): Dict {
  const certificate = parse(asText(pem));
  const { publicKey, subjectAltName } = certificate;
  return new Map(
    Object.entries<Item>({
      subject: new Map(fieldsOf(certificate.subject)),
      issuer: new Map(fieldsOf(certificate.issuer)),
      subject_ordered: fieldsOf(certificate.subject),
      issuer_ordered: fieldsOf(certificate.issuer),
      subject_alt_name: subjectAltName?.split(", ").map(alternativeName) ?? null,
      not_before: timeOf(certificate.validFrom),
      not_after: timeOf(certificate.validTo),
      expired: Date.parse(certificate.validTo) < Date.now(),
      public_key: publicKey.export({ type: "spki", format: "pem" }).toString(),
      public_key_fingerprints: fingerprintsOf(publicKey.export({ type: "spki", format: "der" })),
      fingerprints: fingerprintsOf(certificate.raw),
      serial_number: BigInt(`0x${certificate.serialNumber.replace("-", "")}`),
    }),
  );
}

export const CERTIFICATE_FILTERS: Builtins = {
  x509_certificate_info: ["data", describeCertificate],
};
