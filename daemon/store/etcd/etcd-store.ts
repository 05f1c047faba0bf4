import type { Credentials } from "../../../apis/identity.ts";
import { messageOf } from "../../../apis/problem.ts";
import { pause } from "../../../apis/waiting.ts";
import type { Log } from "../../log.ts";
import { futureRevision } from "../problems.ts";
import { etcdQuotaBytes } from "../quota.ts";
import type { Store, StoreStatus } from "../store.ts";
import { Cluster } from "./cluster.ts";
import { Committer } from "./committer.ts";
import { says } from "./failures.ts";
import { Keyspace } from "./keyspace.ts";
import { grantLease, renewLease, revokeLease } from "./leases.ts";
import { listPrefix } from "./listing.ts";
import { Watch } from "./watch.ts";

const MEMBER_REFRESH_MS = 2000;

export interface EtcdStoreOptions {
  /** As `https://HOST:PORT`, in order of preference. */
  endpoints: string[];
  credentials: Credentials;
  /** Put before every key, so that an outside etcd can be shared. */
  prefix: string;
  /** Whether to use the client URLs in the member list too. */
  discover: boolean;
  log: Log;
}

/** Connects as it is used, so the cluster need not be up yet. */
export function openEtcdStore(options: EtcdStoreOptions): Store {
  const { log } = options;
  const cluster = new Cluster(options);
  const keys = new Keyspace(options.prefix);
  const committer = new Committer(cluster, keys);
  const following = followMembers(cluster, log);

  const store: Store = {
    async get(key, callOptions) {
      const { kvs } = await cluster.ask(
        (endpoint, signal) => endpoint.call("range", { key: keys.key(key) }, signal),
        callOptions,
      );
      return kvs[0] && keys.entryOf(kvs[0]);
    },
    list: (prefix, callOptions) => listPrefix(cluster, keys, prefix, callOptions),
    commit: (transaction, callOptions) => committer.commit(transaction, callOptions),
    watch: (prefix, afterRevision, signal) =>
      new Watch({ cluster, keys, log, prefix, afterRevision, signal }).batches(),
    grantLease: (ttlSeconds) => grantLease(cluster, ttlSeconds),
    renewLease: (lease, callOptions) => renewLease(cluster, lease, callOptions),
    revokeLease: (lease, callOptions) => revokeLease(cluster, lease, callOptions),
    compact: (revision) => compact(cluster, revision),
    status: () => statusOf(cluster, store),
    async close() {
      cluster.close();
      await following;
    },
  };
  return store;
}

/** Keeps the member list fresh, as it is needed most when it can no longer be fetched. */
async function followMembers(cluster: Cluster, log: Log): Promise<void> {
  while (!cluster.closed.aborted) {
    await cluster.refreshMembers().catch((error: unknown) => {
      log.debug({ reason: messageOf(error) }, "the store's members could not be listed");
    });
    await pause(MEMBER_REFRESH_MS, cluster.closed);
  }
}

async function compact(cluster: Cluster, revision: number): Promise<void> {
  try {
    await cluster.ask((endpoint, signal) => endpoint.call("compact", { revision }, signal));
  } catch (error) {
    if (says(error, "future revision")) throw futureRevision(revision);
    if (!says(error, "has been compacted")) throw error;
  }
}

async function statusOf(cluster: Cluster, store: Store): Promise<StoreStatus> {
  const [canRead, reports] = await Promise.all([
    store.get("", { timeoutMs: 1700 }).then(
      () => true,
      () => false,
    ),
    cluster
      .refreshMembers({ timeoutMs: 700 })
      .catch(() => undefined)
      .then(() => cluster.survey(1000)),
  ]);

  const isFull = reports.some((report) => report.isFull);
  return {
    backend: "etcd",
    hasQuorum: canRead && !isFull,
    quotaBytes: etcdQuotaBytes(),
    isFull,
    sizeBytes: Math.max(0, ...reports.map((report) => report.sizeBytes)),
    members: cluster.members
      .map(({ ID, name, peerURLs, isLearner }) => {
        const report = reports.find(({ id }) => id === ID);
        return {
          // A member has no name until it first starts.
          name: name || peerURLs.join(","),
          isReachable: report !== undefined,
          isLeader: report?.isLeader ?? false,
          isLearner,
        };
      })
      .sort((a, b) => a.name.localeCompare(b.name)),
  };
}
