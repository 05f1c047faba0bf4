// The whole of a store at one moment, in terms that no back end has a part in.
import { hasCode, Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import type { Keyring } from "../identity/keyring.ts";
import { installedVersion } from "../installation.ts";
import { ONLY, refuseNewerFormat } from "../state/cache.ts";
import { AUDIT, CACHED, INVITES, parseRecord, type HeadRecord } from "../state/records.ts";
import type { Imported } from "../state/table.ts";
import { Tables } from "../state/tables.ts";
import { Blobs } from "../store/blobs.ts";
import type { Entry, Listing, Store } from "../store/store.ts";

const TRIES_FOR_A_QUIET_MOMENT = 50;
const RETRY_PAUSE_MS = 200;
const KEYS = new Tables();

export interface Header {
  cluster: string;
  createdAt: string;
  /** Of the tend that took it. */
  version: string;
  /** The store's, at that moment. */
  revision: number;
  keyring: Keyring;
}

export interface Stored {
  key: string;
  value: object;
  created: number;
  edited: number;
}

export type Blob = [digest: string, content: Buffer];

export interface Snapshot {
  header: Header;
  records: Stored[];
  /** Read as they are asked for, since they are most of it. */
  blobs: AsyncIterable<Blob> | Iterable<Blob>;
}

export async function takeSnapshot(
  store: Store,
  cluster: string,
  readKeyring: () => Promise<Keyring>,
): Promise<Snapshot> {
  const { entries, revision } = await listBetweenChangeSets(store);
  // Read afterwards, these hold all that the listing refers to: keys are kept, and blobs linger.
  const keyring = await readKeyring();
  const blobs = new Blobs(store);
  const digests = await blobs.list();
  const swept = new Set(
    await blobs.retain(digests).catch((error: unknown) => {
      // A store that is full takes no marks. A blob that is swept meanwhile then fails the backup.
      if (!hasCode(error, "Environment")) throw error;
      return [];
    }),
  );
  const others = await Promise.all([AUDIT, INVITES].map((prefix) => store.list(prefix)));

  const kept = [
    ...entries.filter(({ key }) => KEYS.tableOf(key)),
    ...others.flatMap((it) => it.entries),
  ];
  const createdAt = new Date().toISOString();
  return {
    header: { cluster, createdAt, version: installedVersion(), revision, keyring },
    records: kept.map(storedOf),
    blobs: {
      async *[Symbol.asyncIterator]() {
        for (const digest of digests)
          if (!swept.has(digest)) yield [digest, await blobs.get(digest)];
      },
    },
  };
}

async function listBetweenChangeSets(store: Store): Promise<Listing> {
  for (let tries = 0; tries < TRIES_FOR_A_QUIET_MOMENT; tries++) {
    const listing = await store.list(CACHED);
    const entryAt = (prefix: string): Entry | undefined =>
      listing.entries.find(({ key }) => key === prefix + ONLY);
    const head = entryAt(KEYS.head.prefix);
    refuseNewerFormat(entryAt(KEYS.cluster.prefix));
    if (!head) throw refusal("the store holds no cluster yet");
    if (parseRecord<HeadRecord>(head.value).staged === undefined) return listing;
    await pause(RETRY_PAUSE_MS);
  }
  throw refusal("a large apply has yet to take effect");
}

function storedOf({ key, value: bytes, createRevision, modRevision }: Entry): Stored {
  const { $revisions, ...value } = parseRecord<Imported>(bytes);
  const [created, edited] = $revisions ?? [createRevision, modRevision];
  return { key, value, created, edited };
}

function refusal(message: string): Problem {
  const remedy = "Let the daemon run with a quorum for a moment, and try again.";
  return new Problem({ code: "Refused", message, remedy });
}
