import type { Credentials } from "../../apis/identity.ts";
import type { Enrolment, NodeSettings } from "../home/settings.ts";
import { createKeyPair } from "./key-pair.ts";
import { trustedBy, type Keyring } from "./keyring.ts";

/** A node has one key for the API, and one for etcd in case it is a control peer. */
export type NodeKeys = Record<"node" | "store", string>;

export function createNodeKeys(): { publicKeys: NodeKeys; privateKeys: NodeKeys } {
  const [node, store] = [createKeyPair(), createKeyPair()];
  return {
    publicKeys: { node: node.publicKey, store: store.publicKey },
    privateKeys: { node: node.privateKey, store: store.privateKey },
  };
}

export interface Issuer {
  keyring: Keyring;
  rootKey: string;
  lifeMs: number;
  /** For an outside etcd, whose certificates are not tend's to issue. */
  outsideCredentials?: Credentials;
}

/** Certifies a node. The result lacks the node's private keys, which `withPrivateKeys` adds. */
export async function enrol(
  { keyring, rootKey, lifeMs, outsideCredentials }: Issuer,
  settings: NodeSettings,
  uuid: string,
  publicKeys: NodeKeys,
): Promise<Enrolment> {
  const { issueCertificate, refuseOddKey } = await import("./certificates.ts");
  const { name, address, roles } = settings;
  const isControl = roles.includes("control");
  // etcd checks a peer's source address too, and on loopback that is always 127.0.0.1.
  const hosts = isControl ? [address, "127.0.0.1", "localhost"] : undefined;
  const certify = async (kind: keyof NodeKeys): Promise<Credentials> => {
    const by = kind === "node" ? "authority" : "storeAuthority";
    const subject = { name, kind, id: uuid, hosts, lifeMs, trustNumber: keyring.trustNumber };
    refuseOddKey(publicKeys[kind]);
    const cert = await issueCertificate(keyring[by], subject, publicKeys[kind]);
    return { ca: trustedBy(keyring, by), cert, key: "" };
  };

  const enrolment = {
    settings,
    credentials: await certify("node"),
    gossipKeys: keyring.gossipKeys,
  };
  if (!isControl) return enrolment;
  const control = { rootKey, storeCredentials: await certify("store"), outsideCredentials };
  return { ...enrolment, control };
}

/** For a node that is certified where its keys are made. */
export async function enrolHere(
  issuer: Issuer,
  settings: NodeSettings,
  uuid: string,
): Promise<Enrolment> {
  const { publicKeys, privateKeys } = createNodeKeys();
  return withPrivateKeys(await enrol(issuer, settings, uuid, publicKeys), privateKeys);
}

export function withPrivateKeys(enrolment: Enrolment, privateKeys: NodeKeys): Enrolment {
  const { credentials, control } = enrolment;
  return {
    ...enrolment,
    credentials: { ...credentials, key: privateKeys.node },
    control: control && {
      ...control,
      storeCredentials: { ...control.storeCredentials, key: privateKeys.store },
    },
  };
}
