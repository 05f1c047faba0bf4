// Makes this host the only control peer of the cluster that a backup is of. That keeps its CA, so
// its other nodes and its users carry on as they are.
import { Node, type Place } from "../../apis/kinds/node.ts";
import { referenceTo } from "../../apis/object.ts";
import { Problem } from "../../apis/problem.ts";
import { auditEntry } from "../access/audit.ts";
import { Home } from "../home/home.ts";
import { HOME_FORMAT } from "../home/settings.ts";
import { enrolHere } from "../identity/enrolment.ts";
import { storeSettings, type StoreChoice } from "../identity/founding.ts";
import { randomKey } from "../identity/keyring.ts";
import { withControl, withNodeSpec } from "../identity/node-record.ts";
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
export async function rebuildCluster(backup: Backup, site: Site): Promise<Rebuilt> {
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
  const kept = old
    ? (["etcd", "embedded"] as const).flatMap((it) => setStoreAside(old, it) ?? [])
    : [];
  const oldRootKey =
    old?.isControl && kept.length > 0
      ? { [`pki/root.key.until-${Date.now()}`]: old.rootKey.toString("base64") }
      : {};
  const home = Home.create(folder, enrolment, oldRootKey);

  const { objects } = await withStore(home, async (target) => {
    const planted = await plant(target, draft, backup.blobs, home.rootKey);
    const entry = auditEntry({ user: by, via: "disk", action: "restore", objects: [] });
    await target.commit({ guards: [], operations: [entry] });
    return planted;
  });
  return { objects, failedRuns, warnings, demoted, kept };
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
