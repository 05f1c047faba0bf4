// Writes sets of objects through each control peer, reads them back through another, and watches.
import { hasCode } from "../../../apis/problem.ts";
import { object } from "../../support/manifests.ts";
import { PEERS } from "../testbed.ts";
import { keepWatching, revisionOf } from "./watching.ts";
import { attempt, insist, repeat, type Stage, type Workload } from "./workload.ts";

const REST_MS = 1000;
/** More than one transaction holds, so that it is staged and rolled forward. */
const LARGE_SET = 130;
const LARGE_EVERY = 40;
const QUERY = { kind: "Variable", namespace: "writes" };

export async function writes({ testbed, history, api, closing }: Stage): Promise<Workload> {
  const { namespace } = QUERY;
  await insist(() => api.apply({ objects: [object("Namespace", namespace)] }));
  const clients = PEERS.map((_, index) => testbed.clientOf(index));

  const reached = new Map<string, number>();
  for (const [index, watcher] of PEERS.entries()) {
    const reach = (resourceVersion?: string) => {
      reached.set(watcher, revisionOf(resourceVersion));
      return { watcher, revision: revisionOf(resourceVersion) };
    };
    void keepWatching(
      testbed.clientOf(index),
      QUERY,
      {
        onListing: ({ resourceVersion }) =>
          history.add({ kind: "listed", ...reach(resourceVersion) }),
        onChange: ({ metadata: { name, resourceVersion } }) =>
          history.add({ kind: "seen", name, ...reach(resourceVersion) }),
      },
      closing,
    );
  }

  async function write(index: number, count: number) {
    const set = `${PEERS[index]}-${count}`;
    const size = (count + index * 13) % LARGE_EVERY === 5 ? LARGE_SET : 1;
    const objects = Array.from({ length: size }, (_, place) =>
      object("Variable", `${set}-${place}`, {}, { namespace, labels: { set } }),
    );
    const outcome = await attempt(history, "write", set, () => clients[index]!.apply({ objects }));
    history.add({ kind: "write", set, size, isAcknowledged: outcome !== undefined });
    if (!outcome) return false;

    const reader = clients[(index + 1) % clients.length]!;
    await reader.get({ ...QUERY, name: `${set}-${size - 1}` }).then(
      () => history.add({ kind: "read", set, isFound: true }),
      (error) => hasCode(error, "NotFound") && history.add({ kind: "read", set, isFound: false }),
    );
    return true;
  }

  const stored = async () =>
    (await api.list(QUERY)).items.map(({ metadata: { name, labels, resourceVersion } }) => ({
      set: labels["set"] ?? "",
      name,
      revision: revisionOf(resourceVersion),
    }));

  return {
    drive: (signal) =>
      Promise.all(PEERS.map((_, index) => repeat(REST_MS, signal, (count) => write(index, count)))),
    async states() {
      const last = (await stored()).reduce((most, it) => Math.max(most, it.revision), 0);
      return PEERS.map((watcher) => ({
        subject: `the watch through ${watcher}`,
        wanted: "caught up",
        found: (reached.get(watcher) ?? 0) >= last ? "caught up" : "behind",
      }));
    },
    async conclude() {
      for (const it of await insist(stored)) history.add({ kind: "stored", ...it });
    },
  };
}
