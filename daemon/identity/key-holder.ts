// The root key never passes through the store, so control peers hand a new one to each other.
import { randomBytes } from "node:crypto";
import { joinHostPort } from "../../apis/address.ts";
import { RootKeys } from "../../apis/generated/tend/v1alpha/secrets_pb.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import type { Channel } from "../../client/channel.ts";
import type { Home } from "../home/home.ts";
import type { Log } from "../log.ts";
import { ChannelPool } from "../runs/channel-pool.ts";
import { ONLY } from "../state/cache.ts";
import { KEYRING_KEY, type ClusterRecord } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { Operation } from "../store/store.ts";
import { openKeyring, sealKeyring, type Keyring } from "./keyring.ts";
import { RootKeyFiles } from "./root-key-files.ts";

export const ROOT_KEY_BYTES = 32;
const CALL_TIMEOUT_MS = 3000;

type KeyringChange = Record<"operations" | "beside", Operation[]>;

/** A control peer's way to the keyring, whichever root key that is under by now. */
export class KeyHolder {
  readonly files: RootKeyFiles;
  private readonly self: string;
  private readonly state: State;
  private readonly peers: ChannelPool;
  private known: { cluster: ClusterRecord | undefined; keyring: Keyring } | undefined;
  private queue: Promise<unknown> = Promise.resolve();

  constructor(home: Home, state: State) {
    this.files = new RootKeyFiles(home);
    this.self = home.settings.name;
    this.state = state;
    this.peers = new ChannelPool(home.credentials);
  }

  /** One at a time, or an answer that comes late could bring an older root key back. */
  readonly read = (): Promise<Keyring> => {
    const keyring = this.queue.then(() => this.readInTurn());
    this.queue = keyring.catch(() => undefined);
    return keyring;
  };

  /** At least as new as all that this peer has cached: the cluster's record changes with it. */
  readonly current = async (): Promise<Keyring> => {
    const cluster = this.state.cache.cluster.get(ONLY);
    if (cluster && this.known?.cluster === cluster) return this.known.keyring;
    const keyring = await this.read();
    this.known = { cluster, keyring };
    return keyring;
  };

  /** For a change set, whose guard on the head keeps other changes of the keyring out. */
  proposeChange(keyring: Keyring, changes: Partial<ClusterRecord> = {}): KeyringChange {
    const { cluster } = this.state.cache;
    const before = cluster.get(ONLY);
    if (!before) throw new Error("a change set was proposed before the cache had loaded");
    const value = sealKeyring(keyring, this.files.inUse);
    return {
      operations: [cluster.put(ONLY, { ...before, trustNumber: keyring.trustNumber, ...changes })],
      beside: [{ kind: "put", key: KEYRING_KEY, value }],
    };
  }

  /** Takes up a new root key as soon as it is in use, and on coming back from an absence. */
  follow(log: Log): void {
    this.state.cache.cluster.subscribe(() => {
      this.current().catch((error: unknown) => {
        log.warn({ reason: messageOf(error) }, "cannot check this peer's root key");
      });
    });
  }

  /** Makes a root key, and has most control peers keep it, so that it outlives what the store does. */
  async spreadNewKey(): Promise<{ key: Buffer; absent: string[] }> {
    const key = randomBytes(ROOT_KEY_BYTES);
    this.files.keep(key);
    const answers = await this.askOthers((channel, signal) =>
      channel.call(RootKeys.method.offer, { key }, CALL_TIMEOUT_MS, signal),
    );
    const absent = [...answers].filter(([, answer]) => !answer).map(([name]) => name);
    if (absent.length * 2 < answers.size + 1) return { key, absent };
    throw new Problem({
      code: "Environment",
      message: `a new root key needs most control peers, and it did not reach ${absent.join(", ")}`,
      remedy: "Nothing was changed. Bring them back, or upgrade tend on them, and try again.",
    });
  }

  private async readInTurn(): Promise<Keyring> {
    const sealed = (await this.state.store.get(KEYRING_KEY))?.value;
    const keyring =
      this.openWith(sealed, this.files.all()) ?? this.openWith(sealed, await this.keysOfOthers());
    if (keyring) return keyring;
    throw new Problem({
      code: "Environment",
      message: "this peer cannot open the cluster's keyring",
      remedy: "Check that it can reach another control peer, or copy pki/root.key from one.",
    });
  }

  private openWith(sealed: Buffer | undefined, keys: readonly Buffer[]): Keyring | undefined {
    for (const key of keys) {
      const keyring = openKeyring(sealed, key);
      if (!sealed || !keyring) continue;
      this.files.adopt(key, sealed);
      return keyring;
    }
    return undefined;
  }

  private async keysOfOthers(): Promise<Buffer[]> {
    const answers = await this.askOthers((channel, signal) =>
      channel.call(RootKeys.method.fetch, {}, CALL_TIMEOUT_MS, signal),
    );
    return [...answers.values()].flatMap((it) => it?.keys ?? []).map((key) => Buffer.from(key));
  }

  /** By name. A peer that fails has no answer. */
  private async askOthers<Answer>(
    ask: (channel: Channel, signal: AbortSignal) => Promise<Answer>,
  ): Promise<Map<string, Answer | undefined>> {
    const others = this.state.world.controlPeers.filter(({ name }) => name !== this.self);
    const { signal } = new AbortController();
    const answers = others.map(async ({ name, spec }) => {
      const asking = this.peers.use(joinHostPort(spec.address, spec.port), signal, (channel) =>
        ask(channel, signal),
      );
      return [name, await asking.catch(() => undefined)] as const;
    });
    return new Map(await Promise.all(answers));
  }
}
