// What an operator does meanwhile: reads the Events, and frees the slots that failed nodes keep.
import { readFileSync } from "node:fs";
import { encodeValue } from "../../../apis/values/codec.ts";
import { EVENT_SOURCE } from "../checkers/liveness.ts";
import { readDiary } from "../host/diary.ts";
import { NODES, PEERS } from "../testbed.ts";
import { observe } from "./watching.ts";
import { attempt, repeat, type Stage, type State, type Workload } from "./workload.ts";

const REST_MS = 2000;

export async function oversight({ testbed, history, api, closing }: Stage): Promise<Workload> {
  const noted = new Set<string>();
  observe(api, { kind: "Event", allNamespaces: true }, closing, ({ metadata: { name }, spec }) => {
    if (noted.has(name)) return;
    noted.add(name);
    history.add({ kind: "output", source: `${EVENT_SOURCE} ${name}`, text: encodeValue(spec) });
    if (spec.get("type") === "node/dead")
      history.add({ kind: "death", node: `${spec.get("node")}` });
  });

  async function releaseStuck() {
    const { slots } = await api.restraints();
    for (const node of new Set(slots.filter((it) => it.isStuck).map((it) => it.node))) {
      const at = Date.now();
      await attempt(history, "release", node, () => api.release(node));
      history.add({ kind: "release", at, node, until: Date.now() });
    }
  }

  void repeat(REST_MS, closing, () => Promise.allSettled([releaseStuck()]));

  const peers = PEERS.map((_, index) => testbed.clientOf(index));
  const none = (subject: string, names: string[]): State => ({
    subject,
    wanted: "none",
    found: names.join() || "none",
  });

  return {
    async states() {
      const { slots } = await api.restraints();
      const runs = (await api.list({ kind: "Run" })).items;
      const nodes = (await api.list({ kind: "Node" })).items;
      const views = await Promise.all(peers.map((peer) => peer.status()));
      const isWell = ({ status }: (typeof nodes)[number]) =>
        status?.get("health") === "alive" &&
        [...(status.get("parts") as Map<string, boolean>).values()].every(Boolean);
      const named = (objects: typeof nodes) => objects.map(({ metadata }) => metadata.name);
      return [
        none(
          "slots that are held",
          slots.map(({ node, run }) => `${node} by ${run}`),
        ),
        none("Runs that have not ended", named(runs.filter((it) => !it.status?.get("endedAt")))),
        none("nodes that are not well", named(nodes.filter((it) => !isWell(it)))),
        none(
          "nodes that a peer's gossip misses",
          views.flatMap((view) =>
            view.nodes.filter((it) => it.health !== "alive").map((it) => it.name),
          ),
        ),
        {
          subject: "the leader, by the Nodes' status",
          wanted: views[0]!.leader,
          found: named(nodes.filter(({ status }) => status?.get("leader"))).join(),
        },
      ];
    },
    async conclude() {
      for (const node of NODES) {
        const text = readFileSync(testbed.node(node).logFile, "utf8");
        history.add({ kind: "output", source: `${node}'s daemon.log`, text });
        for (const entry of readDiary(testbed, node)) history.add(entry);
      }
    },
  };
}
