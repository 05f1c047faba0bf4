// The certificate that ingress nodes show for a Domain.
import { createPrivateKey, X509Certificate } from "node:crypto";
import { Domain } from "../../apis/kinds/domain.ts";
import { Problem } from "../../apis/problem.ts";
import { issueCertificate, refuseOddKey } from "../identity/certificates.ts";
import { notFound } from "../objects/admission.ts";
import type { PeerParts } from "../peer-parts.ts";
import type { SecretStore } from "../secrets/secret-store.ts";
import type { ObjectRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import { specIn } from "../state/world.ts";
import { rolesOf } from "./entry-making.ts";

export async function certifyDomain(
  { world }: State,
  { secrets, keys }: PeerParts,
  node: string,
  { domain: name, publicKey }: { domain: string; publicKey: string },
): Promise<{ cert: string; key?: string }> {
  if (!rolesOf(world, node).includes("ingress")) {
    const message = `${node} is no ingress node`;
    throw new Problem({ code: "Denied", message, remedy: "Join it with that role." });
  }
  const domain = world.find(Domain, "", name);
  if (!domain) throw notFound({ kind: Domain.name, namespace: "", name }, []);
  const own = await ownCertificateOf(secrets, domain);
  if (own) return own;

  refuseOddKey(publicKey);
  const { authority, trustNumber } = await keys.current();
  const lifeMs = world.settings.keys.certificateLife;
  const hosts = [specIn(Domain, domain).host];
  const subject = { name, kind: "domain", hosts, lifeMs, trustNumber } as const;
  return { cert: await issueCertificate(authority, subject, publicKey) };
}

/** From its Secret, if it names one. An administrator's naming it is what entitles ingress nodes. */
export async function ownCertificateOf(
  secrets: SecretStore,
  domain: ObjectRecord,
): Promise<{ cert: string; key: string } | undefined> {
  const { namespace, tls } = specIn(Domain, domain);
  if (!tls) return undefined;
  const values = await secrets.valuesOf(namespace, tls.secret);
  const [cert = "", key = ""] = [values.get("tls.crt"), values.get("tls.key")];
  if (isPair(cert, key)) return { cert, key };
  throw new Problem({
    code: "InvalidValue",
    message: `the Secret "${tls.secret}" does not hold a certificate in tls.crt, with its key in tls.key`,
    remedy: "Give both in PEM, the certificate before its chain.",
  });
}

function isPair(cert: string, key: string): boolean {
  try {
    return new X509Certificate(cert).checkPrivateKey(createPrivateKey(key));
  } catch {
    return false;
  }
}
