// Makes this host the only control peer of the cluster that a backup is of. That keeps its CA, so
// its other nodes and its users carry on as they are.
import { copyFileSync, existsSync } from "node:fs";
import { Node, type Place } from "../../apis/kinds/node.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { choosePeer } from "../../client/choose-peer.ts";
import { auditEntry } from "../access/audit.ts";
import { Home } from "../home/home.ts";
import { HOME_FORMAT } from "../home/settings.ts";
import { createAuthority } from "../identity/certificates.ts";
import { enrolHere } from "../identity/enrolment.ts";
import { storeSettings, type StoreChoice } from "../identity/founding.ts";
import { randomKey, trustedBy } from "../identity/keyring.ts";
import { withControl, withNodeSpec } from "../identity/node-record.ts";
import { peersOf } from "../identity/registrar.ts";
import { requireNode } from "../objects/admission.ts";
import { objectId, type ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import { bringToRest, doubtWhatWasDue } from "./aftermath.ts";
import { Draft } from "./draft.ts";
import type { Backup } from "./file.ts";
import type { Restoration } from "./loading.ts";
import { plant } from "./planting.ts";
import { setStoreAside, withStore } from "./store-files.ts";

export interface Site {
  folder: string;
  name: string;
  /** What differs from the backup's Node. */
  place: Partial<Place>;
  listen?: string;
  store: Exclude<StoreChoice, { backend: "outside" }>;
}

export interface Rebuilt extends Restoration {
  /** The control peers that are workers now. */
  demoted: string[];
  /** Where the stores that were in the folder are now. */
  kept: string[];
}

/** The caller holds the folder's lock. */
export async function rebuildCluster(given: Backup, site: Site): Promise<Rebuilt> {
  const backup = await withNewStoreAuthority(given);
  const { folder, name, store } = site;
  const { cluster, keyring } = backup.header;
  const old = Home.exists(folder) ? Home.open(folder) : undefined;
  if (old && (old.settings.cluster !== cluster || old.settings.name !== name)) {
    const whose = old.settings.cluster === cluster ? old.settings.name : "another cluster";
    const message = `${folder} belongs to ${whose}`;
    throw new Problem({ code: "Refused", message, remedy: "Check --as and --data-dir." });
  }

  const draft = await Draft.of(backup, (digest) => blobOf(backup, digest));
  const by = `root on ${name}`;
  const failedRuns = bringToRest(draft, by);
  const demoted = draft.world.controlPeers.map((peer) => peer.name).filter((it) => it !== name);
  await refuseIfAlive(draft, name);
  for (const { id, value } of draft.cluster.rows()) {
    draft.set(draft.cluster, id, { ...value, restoredAt: new Date().toISOString() });
  }
  const self = recast(draft, site, demoted);
  const warnings = doubtWhatWasDue(draft);
  if (!old)
    warnings.push(
      `${name} has lost its records, so it repairs nothing until each TaskBook has run there again`,
    );

  const spec = specIn(Node, self);
  const listen = site.listen ?? old?.settings.listen;
  const own = storeSettings(store, [{ name, ...spec }]);
  const settings = { format: HOME_FORMAT, cluster, name, ...spec, listen, peers: [], store: own };
  const issuer = {
    keyring,
    rootKey: randomKey(),
    lifeMs: draft.world.settings.keys.certificateLife,
  };
  const enrolment = await enrolHere(issuer, settings, self.metadata.uuid);
  const kept = old ? setStoresAside(old) : [];
  const home = Home.create(folder, enrolment);

  const { objects } = await withStore(home, async (target) => {
    const planted = await plant(target, draft, backup.blobs, home.rootKey);
    const entry = auditEntry({ user: by, via: "disk", action: "restore", objects: [] });
    await target.commit({ guards: [], operations: [entry] });
    return planted;
  });
  return { objects, failedRuns, warnings, demoted, kept };
}

/** A former control peer that still runs must not take the new store for its own, nor join it. */
async function withNewStoreAuthority(backup: Backup): Promise<Backup> {
  const { cluster, keyring: old } = backup.header;
  const storeAuthority = await createAuthority(`tend ${cluster} store ${Date.now()}`);
  const retiring = old.retiring && { ...old.retiring, storeAuthority: "" };
  return { ...backup, header: { ...backup.header, keyring: { ...old, storeAuthority, retiring } } };
}

/** Two clusters with the same keys would both give orders to the same nodes. */
async function refuseIfAlive({ world, header }: Draft, self: string): Promise<void> {
  const endpoints = peersOf(world).flatMap(({ name, address }) => (name === self ? [] : address));
  const credentials = { ca: trustedBy(header.keyring, "authority") };
  const choice = await choosePeer(endpoints, credentials, new AbortController().signal).catch(
    () => undefined,
  );
  choice?.channel.close();
  if (!choice?.hasQuorum) return;
  throw new Problem({
    code: "Refused",
    message: `the cluster is alive: ${choice.channel.endpoint} answers, and has a quorum`,
    remedy:
      'To go back to the backup, stop every control peer first. To replace one, see "tend node replace".',
  });
}

/** The root key goes first, since the stores are of no use without it. Returns where they are. */
function setStoresAside(old: Home): string[] {
  if (old.isControl && existsSync(old.path("pki", "root.key"))) {
    copyFileSync(old.path("pki", "root.key"), old.path("pki", `root.key.until-${Date.now()}`));
  }
  return (["etcd", "embedded"] as const).flatMap((it) => setStoreAside(old, it) ?? []);
}

/** Returns this host's Node. */
function recast(draft: Draft, { name, place }: Site, demoted: string[]): ObjectRecord {
  const { world } = draft;
  const self = withControl(withNodeSpec(requireNode(world, name), place), true);
  for (const node of [self, ...demoted.map((it) => withControl(requireNode(world, it), false))]) {
    draft.set(draft.objects, objectId(referenceTo(node)), node);
  }
  return self;
}

function blobOf({ blobs }: Backup, digest: string): Promise<Buffer> {
  const content = blobs.get(digest);
  if (content) return Promise.resolve(content);
  const message = `the backup lacks the blob ${digest}`;
  throw new Problem({ code: "Syntax", message, remedy: "Use an earlier backup." });
}
