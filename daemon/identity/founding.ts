import { randomBytes } from "node:crypto";
import { joinHostPort } from "../../apis/address.ts";
import type { Credentials } from "../../apis/identity.ts";
import { Node, outerEndpoint } from "../../apis/kinds/node.ts";
import { DEFAULT_NAMESPACE, SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { Home } from "../home/home.ts";
import { etcdUrls, HOME_FORMAT, type StoreSettings } from "../home/settings.ts";
import { editOf } from "../objects/edits.ts";
import { SEED_FILE, type Seed } from "../state/seed.ts";
import { specIn } from "../state/world.ts";
import { createAuthority, issueCredentials } from "./certificates.ts";
import { createNodeKeys, enrol, withPrivateKeys } from "./enrolment.ts";
import { randomKey, sealKeyring } from "./keyring.ts";
import { nodeRecordOf, type Newcomer } from "./node-record.ts";

export interface Founder extends Newcomer {
  folder: string;
  listen?: string;
}

export type StoreChoice =
  | { backend: "embedded" }
  | { backend: "etcd"; electionMs: number }
  | { backend: "outside"; endpoints: string[]; credentials: Credentials };

/**
 * Makes a new cluster's keys and the data folders of its first nodes, and returns the
 * administrator's access. The first founder fills the store when its daemon starts.
 */
export async function foundCluster(
  founders: Founder[],
  store: StoreChoice,
): Promise<{ endpoints: string[]; credentials: Credentials }> {
  const nodes = founders.map((founder) => ({ founder, record: nodeRecordOf(founder) }));
  const cluster = randomBytes(8).toString("hex");
  const keyring = {
    authority: await createAuthority(`tend ${cluster}`),
    storeAuthority: await createAuthority(`tend ${cluster} store`),
    gossipKey: randomKey(),
  };
  const rootKey = randomKey();
  const outsideCredentials = store.backend === "outside" ? store.credentials : undefined;
  const seed: Seed = {
    keyring: sealKeyring(keyring, Buffer.from(rootKey, "base64")).toString("base64"),
    objects: [
      ...[DEFAULT_NAMESPACE, SYSTEM_NAMESPACE].map((name) => {
        const metadata = { name, labels: {}, annotations: {} };
        return editOf({ kind: "Namespace", metadata, spec: new Map() }).record;
      }),
      ...nodes.map(({ record }) => record),
    ],
  };

  const controllers = founders.filter(({ roles }) => roles.includes("control"));
  const peers = controllers.map(({ name, address, port }) => ({
    name,
    address: joinHostPort(address, port),
  }));
  for (const [index, { founder, record }] of nodes.entries()) {
    const settings = {
      format: HOME_FORMAT,
      cluster,
      name: founder.name,
      ...specIn(Node, record),
      listen: founder.listen,
      peers,
      store: controllers.includes(founder) ? storeSettings(store, controllers) : undefined,
    };
    const { publicKeys, privateKeys } = createNodeKeys();
    const issuer = { keyring, rootKey, outsideCredentials };
    const enrolment = await enrol(issuer, settings, record.metadata.uuid, publicKeys);
    const extras = index === 0 ? { [SEED_FILE]: JSON.stringify(seed) } : undefined;
    Home.create(founder.folder, withPrivateKeys(enrolment, privateKeys), extras);
  }

  return {
    endpoints: controllers.map(outerEndpoint),
    credentials: await issueCredentials(keyring.authority, { name: "admin", kind: "user" }),
  };
}

function storeSettings(store: StoreChoice, controllers: Founder[]): StoreSettings {
  if (store.backend === "embedded") return store;
  if (store.backend === "outside") return { backend: "outside", endpoints: store.endpoints };
  return {
    ...store,
    endpoints: controllers.map((founder) => etcdUrls(founder).clientUrl),
    founders: controllers.map((founder) => ({
      name: founder.name,
      peerUrl: etcdUrls(founder).peerUrl,
    })),
  };
}
