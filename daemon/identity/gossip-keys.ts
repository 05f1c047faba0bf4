// The gossip key is replaced in three moves, so that no node is ever sent a packet it cannot open.
import { ONLY, type Cache } from "../state/cache.ts";
import type { Operation } from "../store/store.ts";
import { randomKey, type Keyring } from "./keyring.ts";

/** A new key is first accepted, then used, and last the old one is dropped. */
export function withNextGossipKeys(keyring: Keyring): Keyring {
  const [first = "", second] = keyring.gossipKeys;
  if (second === undefined) {
    return { ...keyring, gossipKeys: [first, randomKey()], isGossipKeyComing: true };
  }
  const gossipKeys = keyring.isGossipKeyComing ? [second, first] : [first];
  return { ...keyring, gossipKeys, isGossipKeyComing: undefined };
}

/** For the change set that removes a node, which still knows the key. */
export function exposeGossipKey({ cluster }: Cache): Operation[] {
  const record = cluster.get(ONLY);
  return record
    ? [cluster.put(ONLY, { ...record, gossip: { ...record.gossip, isExposed: true } })]
    : [];
}
