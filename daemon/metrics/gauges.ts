import type { BusStatus } from "../../apis/kinds/bus.ts";
import type { EnvironmentStatus } from "../../apis/kinds/environment.ts";
import { Node } from "../../apis/kinds/node.ts";
import type { RunStatus } from "../../apis/kinds/run.ts";
import type { Condition, TaskBookStatus } from "../../apis/kinds/task-book.ts";
import type { Gate } from "../access/gate.ts";
import { busStatusOf } from "../bus/status.ts";
import type { Gossip } from "../gossip/index.ts";
import { installedVersion } from "../installation.ts";
import { holdOf } from "../runs/hold.ts";
import { restraintsIn } from "../runs/restraints.ts";
import { referenceOf } from "../state/records.ts";
import type { State } from "../state/state.ts";
import type { StoreStatus } from "../store/store.ts";
import { countOf } from "../voters/quorum.ts";

export interface Sources {
  name: string;
  state: State;
  gossip: Gossip;
  gate: Gate;
}

/** Samples with the same labels are added up. */
type Sample = [value: number | boolean, ...labels: string[]];

interface Definition {
  name: string;
  help: string;
  labelNames?: string[];
  read: (view: Sources & { store: StoreStatus }) => Sample[];
}

export const GAUGES: Definition[] = [
  {
    name: "tend_build_info",
    help: "The version of tend on this peer.",
    labelNames: ["version"],
    read: () => [[1, installedVersion()]],
  },
  {
    name: "tend_leader",
    help: "Whether this peer runs the controllers.",
    read: ({ state, name }) => [[state.cache.leader === name]],
  },
  {
    name: "tend_paused_after_restore",
    help: 'Whether the cluster waits for "tend resume".',
    read: ({ state }) => [[holdOf(state.cache) !== undefined]],
  },
  {
    name: "tend_store_has_quorum",
    help: "Whether a write could succeed now.",
    read: ({ store }) => [[store.hasQuorum]],
  },
  {
    name: "tend_store_spare_voters",
    help: "How many more voters could be lost without losing quorum.",
    read: ({ store }) => [[countOf(store).margin]],
  },
  {
    name: "tend_store_size_bytes",
    help: "The size of the largest member's database.",
    read: ({ store }) => [[store.sizeBytes]],
  },
  {
    name: "tend_store_quota_bytes",
    help: "The size at which the store refuses writes, or 0 if there is none.",
    read: ({ store }) => [[store.quotaBytes ?? 0]],
  },
  {
    name: "tend_node_up",
    help: "Whether gossip has a node as alive.",
    labelNames: ["node"],
    read: ({ state, gossip }) =>
      state.world
        .list(Node)
        .map(({ metadata: { name } }) => [gossip.member(name)?.health === "alive", name]),
  },
  {
    name: "tend_node_certificate_expiry_timestamp_seconds",
    help: "When a node is shut out, unless it has renewed by then.",
    labelNames: ["node"],
    read: ({ state }) =>
      state.cache.nodes
        .rows()
        .map(({ id, value }) => [Date.parse(value.certificateExpiresAt ?? "") / 1000 || 0, id]),
  },
  {
    name: "tend_object_ready",
    help: "Whether the condition Ready of a TaskBook, Repository, Beacon or the like is true.",
    labelNames: ["kind", "namespace", "name"],
    read: ({ state }) =>
      state.cache.statuses.rows().flatMap(({ id, value }): Sample[] => {
        const [ready] = (value as { conditions?: Condition[] }).conditions ?? [];
        const { kind, namespace, name } = referenceOf(id);
        return ready ? [[ready.status === "True", kind, namespace, name]] : [];
      }),
  },
  {
    name: "tend_taskbook_nodes",
    help: "How many nodes a TaskBook has targeted, converged and failed.",
    labelNames: ["namespace", "name", "state"],
    read: ({ state }) => countsIn(state, "TaskBook", (it) => (it as TaskBookStatus).nodes),
  },
  {
    name: "tend_environment_resources",
    help: "How many Resources an Environment has in all, up, failed, and of each health.",
    labelNames: ["namespace", "name", "state"],
    read: ({ state }) =>
      countsIn(state, "Environment", (it) => (it as EnvironmentStatus).resources),
  },
  {
    name: "tend_runs",
    help: "The Runs that are kept, by their phase.",
    labelNames: ["namespace", "phase"],
    read: ({ state }) =>
      state.cache.statuses
        .rows("Run/")
        .map(({ id, value }) => [1, referenceOf(id).namespace, (value as RunStatus).phase]),
  },
  {
    name: "tend_stuck_slots",
    help: "Disruption slots that a failed run has left held.",
    read: ({ state }) => [
      [restraintsIn(state.cache).slots.filter(({ isStuck }) => isStuck).length],
    ],
  },
  {
    name: "tend_bus_connected",
    help: "Whether the leader is connected to a broker, if the bus is switched on.",
    labelNames: ["queue"],
    read: ({ state }) => ofBus(state, (bus) => bus.isConnected),
  },
  {
    name: "tend_bus_waiting_notices",
    help: "Notices and Events that no broker has confirmed yet.",
    labelNames: ["queue"],
    read: ({ state }) => ofBus(state, (bus) => bus.waitingNotices),
  },
  {
    name: "tend_api_open_calls",
    help: "Calls and streams that are under way at this peer.",
    read: ({ gate }) => [[gate.openCalls]],
  },
  {
    name: "process_resident_memory_bytes",
    help: "The memory of this daemon, without that of its etcd.",
    read: () => [[process.memoryUsage.rss()]],
  },
];

function countsIn(
  state: State,
  kind: string,
  countsOf: (status: object) => Record<string, number>,
): Sample[] {
  return state.cache.statuses.rows(`${kind}/`).flatMap(({ id, value }) => {
    const { namespace, name } = referenceOf(id);
    return Object.entries(countsOf(value)).map(([word, count]): Sample => [
      count,
      namespace,
      name,
      word,
    ]);
  });
}

/** A gauge without labels would read 0 while the bus is off, and set off alerts. */
function ofBus(state: State, read: (bus: BusStatus) => Sample[0]): Sample[] {
  const bus = busStatusOf(state);
  return bus ? [[read(bus), state.world.settings.bus?.queue ?? ""]] : [];
}
