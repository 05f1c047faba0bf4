import type { Credentials } from "../../apis/identity.ts";
import type { Enrolment, NodeSettings } from "../home/settings.ts";
import { createKeyPair, issueCertificate, type Authority, type Subject } from "./certificates.ts";
import type { Keyring } from "./keyring.ts";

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
  /** For an outside etcd, whose certificates are not tend's to issue. */
  outsideCredentials?: Credentials;
}

/** Certifies a node. The result lacks the node's private keys, which `withPrivateKeys` adds. */
export async function enrol(
  { keyring, rootKey, outsideCredentials }: Issuer,
  settings: NodeSettings,
  uuid: string,
  publicKeys: NodeKeys,
): Promise<Enrolment> {
  const { name, address, roles } = settings;
  const isControl = roles.includes("control");
  // etcd checks a peer's source address too, and on loopback that is always 127.0.0.1.
  const hosts = isControl ? [address, "127.0.0.1", "localhost"] : undefined;
  const certify = async (by: Authority, subject: Subject, key: string): Promise<Credentials> => ({
    ca: by.cert,
    cert: await issueCertificate(by, subject, key),
    key: "",
  });

  const subject = { name, kind: "node", id: uuid, hosts } as const;
  const credentials = await certify(keyring.authority, subject, publicKeys.node);
  const enrolment = { settings, credentials, gossipKey: keyring.gossipKey };
  if (!isControl) return enrolment;

  const storeCredentials =
    outsideCredentials ??
    (await certify(keyring.storeAuthority, { name, kind: "store", hosts }, publicKeys.store));
  return { ...enrolment, control: { rootKey, storeCredentials } };
}

export function withPrivateKeys(enrolment: Enrolment, privateKeys: NodeKeys): Enrolment {
  const { credentials, control } = enrolment;
  return {
    ...enrolment,
    credentials: { ...credentials, key: privateKeys.node },
    control: control && {
      ...control,
      storeCredentials: {
        ...control.storeCredentials,
        key: control.storeCredentials.key || privateKeys.store,
      },
    },
  };
}
