// Moves a cluster of one control peer to another kind of store. The old one is only read, and the
// node's settings name it until the new one has been verified.
import { Problem } from "../../apis/problem.ts";
import type { Home } from "../home/home.ts";
import { storeSettings, type StoreChoice } from "../identity/founding.ts";
import { openKeyring, type Keyring } from "../identity/keyring.ts";
import { RootKeyFiles } from "../identity/root-key-files.ts";
import { renewAloneIfExpired } from "../identity/self-renewal.ts";
import { KEYRING_KEY } from "../state/records.ts";
import { Blobs } from "../store/blobs.ts";
import type { Store } from "../store/store.ts";
import { Draft } from "./draft.ts";
import { plant, type Planted } from "./planting.ts";
import { takeSnapshot } from "./snapshot.ts";
import { removeStore, setStoreAside, withStore } from "./store-files.ts";

const START_TIMEOUT_MS = 15_000;

export interface Migration extends Planted {
  from: string;
  /** Where the old store's files are now. */
  kept?: string;
}

/** The caller holds the home's lock. */
export async function migrateStore(
  home: Home,
  choice: StoreChoice,
  say: (line: string) => void,
): Promise<Migration> {
  const from = home.settings.store?.backend;
  if (!home.isControl || from === undefined) {
    throw refusal(`${home.settings.name} is not a control peer`, "Run this on the one that is.");
  }
  if (from === choice.backend) {
    throw refusal(
      `the store is ${from} already`,
      "To change one outside etcd for another, go by way of embedded.",
    );
  }
  await renewAloneIfExpired(home);
  if (choice.backend === "outside") home.outsideCredentials.write(choice.credentials);
  const moved = home.supposing({
    store: storeSettings(choice, [home.settings]),
    wasPromoted: undefined,
  });

  say(`Reading the ${from} store`);
  const planted = await withStore(home, async (source) => {
    const keyring = await keyringIn(source, home);
    const snapshot = await takeSnapshot(source, home.settings.cluster, () =>
      Promise.resolve(keyring),
    );
    const draft = await Draft.of(snapshot, (digest) => new Blobs(source).get(digest));
    requireAlone(draft, home);
    say(`Copying to the ${choice.backend} store, and verifying`);
    removeStore(home, choice.backend);
    return withStore(moved, (target) => plant(target, draft, snapshot.blobs, home.rootKey));
  });
  home.save(moved.settings);
  return { ...planted, from, kept: setStoreAside(home, from) };
}

async function keyringIn(store: Store, home: Home): Promise<Keyring> {
  const entry = await store.get(KEYRING_KEY, { timeoutMs: START_TIMEOUT_MS });
  const files = new RootKeyFiles(home);
  for (const key of files.all()) {
    const keyring = openKeyring(entry?.value, key);
    if (!entry || !keyring) continue;
    files.adopt(key, entry.value);
    return keyring;
  }
  throw refusal(
    "the store has no keyring that this peer can open",
    "Let its daemon run once, and try again.",
  );
}

function requireAlone({ world }: Draft, { settings }: Home): void {
  const other = world.controlPeers.find(({ name }) => name !== settings.name);
  if (!other) return;
  const remedy = `Start the daemon, and run "tend node demote ${other.name}". Promote it again afterwards.`;
  throw refusal(
    `only a lone control peer can move its store, and ${other.name} is one too`,
    remedy,
  );
}

function refusal(message: string, remedy: string): Problem {
  return new Problem({ code: "Refused", message, remedy });
}
