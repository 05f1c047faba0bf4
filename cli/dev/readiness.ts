import { outerEndpoint } from "../../apis/kinds/node.ts";
import { messageOf, Problem } from "../../apis/problem.ts";
import { pause } from "../../apis/waiting.ts";
import { Client } from "../../client/client.ts";
import { readConfig } from "../../client/config.ts";
import type { DevCluster } from "./dev-cluster.ts";
import type { DevNode } from "./dev-node.ts";
import { lastLines } from "./processes.ts";

const READY_TIMEOUT_MS = 90_000;
const POLL_MS = 100;
/** Until it has become the new program, a child still has its parent's arguments. */
const SPAWN_GRACE_MS = 1000;

/**
 * Returns once the nodes serve, and the cluster says that they are alive. If too few control peers
 * run for a quorum, it returns as soon as the nodes are up.
 */
export async function untilReady(
  cluster: DevCluster,
  nodes: DevNode[],
  interruption?: AbortSignal,
): Promise<void> {
  const { credentials } = readConfig(cluster.configFile);
  const reachable = nodes.filter(({ isCut }) => !isCut);
  const startedAt = performance.now();
  const ask = async (
    peers: DevNode[],
    question: (client: Client) => Promise<boolean>,
  ): Promise<boolean> => {
    const endpoints = peers.map(({ home }) => outerEndpoint(home.settings));
    const client = new Client({ credentials, endpoints });
    return question(client).finally(() => client.close());
  };

  let obstacle = "the nodes are not yet alive";
  while (performance.now() - startedAt < READY_TIMEOUT_MS) {
    interruption?.throwIfAborted();
    const ended = nodes.find(({ pid }) => pid === undefined);
    if (ended && performance.now() - startedAt > SPAWN_GRACE_MS) {
      throw notReady(`${ended.name} has stopped`, ended);
    }
    // A node may hear of its demotion as it starts.
    const controlPeers = cluster.nodes.filter(({ home }) => home.isControl);
    const active = controlPeers.filter((peer) => peer.isActive);
    const hasQuorum = active.length > controlPeers.length / 2;
    const question = (client: Client): Promise<boolean> =>
      hasQuorum ? areAlive(client, reachable) : client.status().then(() => true);
    const own = reachable.filter(({ name }) => controlPeers.some((peer) => peer.name === name));
    // Each control peer must answer for itself. Workers are known through any.
    const askings = own.length > 0 ? own.map((peer) => [peer]) : [active].filter(() => hasQuorum);
    try {
      const answers = await Promise.all(askings.map((peers) => ask(peers, question)));
      if (!ended && answers.every(Boolean)) return;
    } catch (error) {
      obstacle = messageOf(error);
    }
    await pause(POLL_MS);
  }
  throw notReady(`the cluster is not ready after 90s: ${obstacle}`, nodes[0]);
}

async function areAlive(client: Client, nodes: DevNode[]): Promise<boolean> {
  const { items } = await client.list({ kind: "Node" });
  const { leader, nodes: gossip } = await client.status();
  const statusOf = (name: string): Map<string, unknown> | undefined =>
    items.find(({ metadata }) => metadata.name === name)?.status;
  const isAlive = (name: string): boolean =>
    statusOf(name)?.get("health") === "alive" &&
    gossip.some((node) => node.name === name && node.health === "alive");
  // A node that was deleted from the cluster will never be alive in it.
  const members = nodes.filter(({ name }) => items.some(({ metadata }) => metadata.name === name));
  return statusOf(leader)?.get("leader") === true && members.every(({ name }) => isAlive(name));
}

function notReady(reason: string, node: DevNode | undefined): Problem {
  const message = node ? `${reason}. ${node.name}'s log ends:\n${lastLines(node.logFile)}` : reason;
  const remedy = 'Mend what it complains of, or start afresh with "tend dev down --purge".';
  return new Problem({ code: "Environment", message, remedy });
}
