import { Network, type NetworkStatus } from "../../apis/kinds/network.ts";
import type { Condition } from "../../apis/kinds/task-book.ts";
import { someOf } from "../coordination/petition.ts";
import type { ObjectRecord } from "../state/records.ts";
import { specIn } from "../state/world.ts";
import type { Standing } from "./describing.ts";
import type { Layout } from "./layout.ts";
import { subnetCount } from "./subnets.ts";

interface Situation {
  network: ObjectRecord;
  layout: Layout;
  standings: Standing[];
  unplaced: string[];
  portHolder?: string;
}

export function statusOf(situation: Situation): NetworkStatus {
  const { network, layout, standings, unplaced } = situation;
  const count = (state: string): number => standings.filter((it) => it.state === state).length;
  return {
    observedGeneration: network.metadata.generation,
    conditions: [{ type: "Ready", ...readinessOf(situation) }],
    nodes: {
      targeted: standings.length + unplaced.length,
      ready: count("ready"),
      failed: count("failed") + unplaced.length,
    },
    port: layout.port,
    mtu: layout.mtu,
    subnets: Object.fromEntries(layout.members.map(({ node, subnet }) => [node, subnet])),
  };
}

function readinessOf(situation: Situation): Omit<Condition, "type"> {
  const { network, layout, standings, unplaced, portHolder } = situation;
  const those = (state: string): string[] =>
    standings.filter((it) => it.state === state).map(({ node }) => node);
  const [starting, away] = [those("starting"), those("away")];
  const failure = standings.find(({ state }) => state === "failed");

  if (unplaced.length > 0) {
    const spec = specIn(Network, network);
    const room = `${spec.cidr} has room for ${subnetCount(spec)} of /${spec.subnetPrefix}`;
    const message = `no subnet is left for ${someOf(unplaced)}: ${room}. Widen the cidr, or target fewer nodes`;
    return { status: "False", reason: "Exhausted", message };
  }
  if (portHolder !== undefined) {
    const message = `its port is that of the Network "${portHolder}", so it has ${layout.port}. Choose another, or leave it out`;
    return { status: "False", reason: "PortTaken", message };
  }
  if (starting.length > 0) {
    return { status: "Unknown", reason: "Starting", message: `waiting for ${someOf(starting)}` };
  }
  if (failure) {
    const reason = failure.problem?.code === "NotFound" ? "Lacking" : "Failed";
    const message = `on ${failure.node}: ${failure.reason.replace(/\.$/, "")}`;
    return { status: "False", reason, message };
  }
  if (away.length > 0) {
    return { status: "True", reason: "Partial", message: `no word from ${someOf(away)}` };
  }
  return standings.length === 0
    ? { status: "True", reason: "NoNodes", message: "its target matches no nodes" }
    : { status: "True", reason: "Connected", message: "every node has set it up" };
}
