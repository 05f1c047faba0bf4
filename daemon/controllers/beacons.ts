import { Beacon, type BeaconStatus, type NodeTrouble } from "../../apis/kinds/beacon.ts";
import type { Condition } from "../../apis/kinds/task-book.ts";
import { nodesOfBeacon } from "../beacons/postings.ts";
import type { BeaconStanding, ObjectRecord } from "../state/records.ts";
import type { Controller, Leadership } from "./controller.ts";
import { isListening } from "./jobs.ts";

const MOST_LISTED = 50;
/** What many nodes report at once makes one write. */
const GATHER_MS = 100;

/** Sums up in each Beacon's status what its nodes have reported. Keys are objects' ids. */
export function beaconsController(leadership: Leadership): Controller {
  const { state, gossip } = leadership;
  const { cache } = state;
  const keys = (): string[] => cache.objects.rows(`${Beacon.name}/`).map(({ id }) => id);
  const restsUntil = new WeakMap<ObjectRecord, number>();
  return {
    name: "beacons",
    keys,
    watch: (enqueue) =>
      [cache.head, cache.beacons, cache.nodes, gossip].map((source) =>
        source.subscribe(() => keys().forEach(enqueue)),
      ),
    reconcile: async (id) => {
      const beacon = cache.objects.get(id);
      if (!beacon) return undefined;
      const restMs = (restsUntil.get(beacon) ?? 0) - performance.now();
      if (restMs > 0) return restMs;
      await leadership.setStatus(id, statusOf(leadership, beacon));
      restsUntil.set(beacon, performance.now() + GATHER_MS);
      return undefined;
    },
  };
}

function statusOf(leadership: Leadership, beacon: ObjectRecord): BeaconStatus {
  const { cache, world } = leadership.state;
  const { uuid, generation } = beacon.metadata;
  const targets = nodesOfBeacon(world, beacon);
  const present = targets.filter((node) => isListening(leadership, node));
  const standings = present.flatMap((node) => {
    const standing = cache.beacons.get(node)?.standings[uuid];
    return standing ? [{ node, ...standing }] : [];
  });
  const current = standings.filter((it) => it.generation === generation);
  const those = (state: BeaconStanding["state"], among = standings): NodeTrouble[] =>
    among
      .filter((it) => it.state === state)
      .map(({ node, since = "", reason = "" }) => ({ node, since, reason }));

  const [failing, broken] = [those("failing"), those("broken", current)];
  const passing = those("passing").length;
  const nodes = {
    targeted: targets.length,
    passing,
    failing: failing.length,
    broken: broken.length,
    unknown: targets.length - passing - failing.length - broken.length,
  };
  return {
    observedGeneration: generation,
    conditions: [readiness(nodes, broken[0], present.length - current.length)],
    nodes,
    failing: failing.length > 0 ? failing.slice(0, MOST_LISTED) : undefined,
    broken: broken.length > 0 ? broken.slice(0, MOST_LISTED) : undefined,
  };
}

function readiness(
  { targeted, failing, unknown }: BeaconStatus["nodes"],
  broken: NodeTrouble | undefined,
  behind: number,
): Condition {
  const condition = (status: Condition["status"], reason: string, message: string): Condition => ({
    type: "Ready",
    status,
    reason,
    message,
  });
  const some = (count: number): string => `${count} of ${targeted} nodes`;

  if (broken) return condition("False", "Broken", `on ${broken.node}: ${broken.reason}`);
  if (behind > 0) return condition("Unknown", "Starting", `${some(behind)} have yet to run it`);
  if (targeted === 0) return condition("True", "NoNodes", "its target matches no nodes");
  if (failing > 0) return condition("True", "Failing", `its check fails on ${some(failing)}`);
  if (unknown > 0) return condition("True", "Unknown", `there is no verdict from ${some(unknown)}`);
  return condition("True", "Passing", "all is well on every node");
}
