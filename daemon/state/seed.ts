import { randomBytes } from "node:crypto";
import { existsSync, readFileSync, rmSync } from "node:fs";
import { referenceTo } from "../../apis/object.ts";
import { hasCode } from "../../apis/problem.ts";
import { ONLY } from "./cache.ts";
import { KEYRING_KEY, objectId, parseRecord, STORE_FORMAT } from "./records.ts";
import type { CredentialRecord, ObjectRecord } from "./records.ts";
import type { State } from "./state.ts";

/** In the founder's data folder, until the store holds what it says. */
export const SEED_FILE = "seed.json";

/** What a new cluster's store starts with. */
export interface Seed {
  /** Sealed, in base64. */
  keyring: string;
  objects: ObjectRecord[];
  credentials: Record<string, CredentialRecord>;
}

export function newEpoch(): string {
  return randomBytes(4).toString("hex");
}

/** Fills an empty store from the seed, if there is one, once the store has a quorum. */
export async function plantSeed(state: State, path: string, signal: AbortSignal): Promise<void> {
  const { cache } = state;
  while (existsSync(path) && !signal.aborted) {
    const { keyring, objects, credentials } = parseRecord<Seed>(readFileSync(path));
    const gossip = { number: 1, changedAt: new Date().toISOString() };
    try {
      await state.commit({
        guards: [{ key: KEYRING_KEY, createRevision: 0 }],
        operations: [
          cache.cluster.put(ONLY, { format: STORE_FORMAT, epoch: newEpoch(), gossip }),
          cache.head.put(ONLY, {}),
          { kind: "put", key: KEYRING_KEY, value: Buffer.from(keyring, "base64") },
          ...objects.map((record) => cache.objects.put(objectId(referenceTo(record)), record)),
          ...Object.entries(credentials).map(([id, record]) => cache.credentials.put(id, record)),
        ],
      });
      rmSync(path);
    } catch (error) {
      if (!hasCode(error, "NoQuorum")) throw error;
    }
  }
}
