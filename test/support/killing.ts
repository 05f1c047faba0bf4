import type { TestCluster } from "./cluster.ts";

/** Watches etcd itself, and kills a node at the first write that `isTheMoment` picks. */
export async function killAt(
  cluster: TestCluster,
  node: string,
  prefix: string,
  isTheMoment: (value: string) => boolean,
) {
  const store = cluster.store(node === "n1" ? "n2" : "n1");
  const group = -cluster.pid(node);
  const { revision } = await store.list(prefix, { keysOnly: true });
  const killed = async () => {
    for await (const { changes } of store.watch(prefix, revision, AbortSignal.timeout(60_000))) {
      if (changes.some(({ entry }) => entry && isTheMoment(entry.value.toString()))) break;
    }
    process.kill(group, "SIGKILL");
  };
  return { killed: killed() };
}
