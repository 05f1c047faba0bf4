// Fills an empty store that no daemon is serving.
import { Problem } from "../../apis/problem.ts";
import { sealKeyring } from "../identity/keyring.ts";
import { ONLY } from "../state/cache.ts";
import { inTransactions } from "../state/change-set.ts";
import { KEYRING_KEY } from "../state/records.ts";
import { TICK } from "../state/state.ts";
import { Blobs } from "../store/blobs.ts";
import type { Operation, Store } from "../store/store.ts";
import type { Draft } from "./draft.ts";
import type { Snapshot } from "./snapshot.ts";

const FIRST_WRITE_TIMEOUT_MS = 60_000;

export interface Planted {
  objects: number;
  records: number;
  blobs: number;
}

/** Reads all of it back and compares it, and only then writes what makes it a cluster. */
export async function plant(
  store: Store,
  draft: Draft,
  contents: Snapshot["blobs"],
  rootKey: Buffer,
): Promise<Planted> {
  // What an earlier try left goes first. This also waits for an etcd that has just started.
  const clearing = { guards: [], operations: [{ kind: "deletePrefix", prefix: "" } as const] };
  await store.commit(clearing, { timeoutMs: FIRST_WRITE_TIMEOUT_MS });

  const blobs = new Blobs(store);
  const digests = new Set<string>();
  for (const source of [contents, draft.newBlobs]) {
    for await (const [digest, content] of source) {
      if ((await blobs.put(content)) !== digest) throw mismatch(`the blob ${digest}`);
      digests.add(digest);
    }
  }
  const writes = draft.writes();
  for (const operations of inTransactions(writes)) await store.commit({ guards: [], operations });

  // Reading a blob checks it against its digest.
  for (const digest of digests) await new Blobs(store).get(digest);
  const stored = new Map<string, Buffer>();
  for (const prefix of new Set(writes.map(({ key }) => key.slice(0, key.indexOf("/") + 1)))) {
    for (const { key, value } of (await store.list(prefix)).entries) stored.set(key, value);
  }
  const wrong = writes.find(({ key, value }) => !stored.get(key)?.equals(value));
  if (wrong) throw mismatch(wrong.key);

  const { cluster, head, header, objects } = draft;
  const last: Operation[] = [
    ...cluster.rows().map(({ id, value }) => cluster.put(id, value)),
    head.put(ONLY, {}),
    { kind: "put", key: KEYRING_KEY, value: sealKeyring(header.keyring, rootKey) },
    TICK,
  ];
  await store.commit({ guards: [], operations: last });
  return { objects: objects.rows().length, records: writes.length, blobs: digests.size };
}

function mismatch(what: string): Problem {
  const message = `${what} does not read back from the new store as it was written`;
  return new Problem({ code: "Environment", message, remedy: "Check its disk, and try again." });
}
