import { randomBytes } from "node:crypto";
import { joinHostPort } from "../../apis/address.ts";
import type { Credentials } from "../../apis/identity.ts";
import { Node, outerEndpoint, type Place } from "../../apis/kinds/node.ts";
import { DEFAULT_NAMESPACE, SYSTEM_NAMESPACE } from "../../apis/object.ts";
import { ADMIN, administratorRecords } from "../access/administrator.ts";
import { certifyUser } from "../access/user-certificates.ts";
import { standardRuntimes } from "../functions/recipes.ts";
import { Home } from "../home/home.ts";
import { etcdUrls, HOME_FORMAT, type StoreSettings } from "../home/settings.ts";
import { editOf } from "../objects/edits.ts";
import { SEED_FILE, type Seed } from "../state/seed.ts";
import { DEFAULT_SETTINGS, specIn } from "../state/world.ts";
import { createAuthority } from "./certificates.ts";
import { enrolHere } from "./enrolment.ts";
import { createKeyPair } from "./key-pair.ts";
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
  isAccessWanted = true,
): Promise<{ endpoints: string[]; credentials: Credentials }> {
  const nodes = founders.map((founder) => ({ founder, record: nodeRecordOf(founder) }));
  const cluster = randomBytes(8).toString("hex");
  const keyring = {
    authority: await createAuthority(`tend ${cluster}`),
    storeAuthority: await createAuthority(`tend ${cluster} store`),
    trustNumber: 1,
    gossipKeys: [randomKey()],
    seed: randomKey(),
  };
  const rootKey = randomKey();
  const outsideCredentials = store.backend === "outside" ? store.credentials : undefined;
  const { publicKey, privateKey } = createKeyPair();
  const admin = await certifyUser(keyring, { user: ADMIN, publicKey, issuedBy: ADMIN });
  const seed: Seed = {
    credentials: isAccessWanted ? { [`${ADMIN}/${admin.id}`]: admin.record } : {},
    keyring: sealKeyring(keyring, Buffer.from(rootKey, "base64")).toString("base64"),
    objects: [
      ...[DEFAULT_NAMESPACE, SYSTEM_NAMESPACE].map((name) => {
        const metadata = { name, labels: {}, annotations: {} };
        return editOf({ kind: "Namespace", metadata, spec: new Map() }).record;
      }),
      ...administratorRecords(),
      ...standardRuntimes(),
      ...nodes.map(({ record }) => record),
    ],
  };

  const controllers = founders.filter(({ roles }) => roles.includes("control"));
  const peers = controllers.map(({ name, address, port }) => ({
    name,
    address: joinHostPort(address, port),
  }));
  const shared = storeSettings(store, controllers);
  for (const [index, { founder, record }] of nodes.entries()) {
    const settings = {
      format: HOME_FORMAT,
      cluster,
      name: founder.name,
      ...specIn(Node, record),
      listen: founder.listen,
      peers,
      store: controllers.includes(founder) ? shared : undefined,
    };
    const lifeMs = DEFAULT_SETTINGS.keys.certificateLife;
    const issuer = { keyring, rootKey, lifeMs, outsideCredentials };
    const enrolment = await enrolHere(issuer, settings, record.metadata.uuid);
    const extras = index === 0 ? { [SEED_FILE]: JSON.stringify(seed) } : undefined;
    Home.create(founder.folder, enrolment, extras);
  }

  return {
    endpoints: controllers.map((peer) => outerEndpoint(peer)),
    credentials: { ca: admin.ca, cert: admin.cert, key: privateKey },
  };
}

export function storeSettings(
  store: StoreChoice,
  controllers: (Place & { name: string })[],
): StoreSettings {
  if (store.backend === "embedded") return store;
  if (store.backend === "outside") return { backend: "outside", endpoints: store.endpoints };
  return {
    ...store,
    token: randomBytes(8).toString("hex"),
    endpoints: controllers.map((founder) => etcdUrls(founder).clientUrl),
    founders: controllers.map((founder) => ({
      name: founder.name,
      peerUrl: etcdUrls(founder).peerUrl,
    })),
  };
}
