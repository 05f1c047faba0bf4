import { Problem } from "../../apis/problem.ts";
import type { Client } from "../../client/client.ts";
import { pollUntil } from "../polling.ts";

const PATIENCE_MS = 60_000;
/** A learner has to copy the whole store. */
export const CATCH_UP_PATIENCE_MS = 600_000;

/** Until the node is alive and attached and, if it is a control peer of etcd, an answering voter. */
export async function awaitWell(
  client: Client,
  name: string,
  { version, patienceMs = PATIENCE_MS }: { version?: string; patienceMs?: number } = {},
): Promise<void> {
  let obstacle = "the cluster does not answer";
  const isWell = async (): Promise<boolean> => {
    const { nodes, store } = await client.status();
    const node = nodes.find((it) => it.name === name);
    const member = store?.members.find((it) => it.name === name);
    const isOwnStore = store?.members.some((it) => nodes.some((other) => other.name === it.name));
    const needsVote = node?.roles.includes("control") === true && isOwnStore === true;
    const obstacles = [
      !node?.version && "it has not attached to a control peer",
      node?.version !== (version ?? node?.version) && `it runs ${node?.version ?? ""}`,
      node?.health !== "alive" && "its gossip does not arrive",
      Object.values(node?.parts ?? {}).includes(false) && "a part of its daemon is unwell",
      needsVote &&
        (member?.isLearner !== false || !member.isReachable) &&
        "it is no answering voter",
      store?.hasQuorum !== true && "the store has no quorum",
    ];
    obstacle = obstacles.find((it) => it !== false) ?? "";
    return obstacle === "";
  };
  if (await pollUntil(isWell, patienceMs)) return;
  throw new Problem({
    code: "Timeout",
    message: `${name} is not ready after ${patienceMs / 1000} s: ${obstacle}`,
    remedy: 'Run "tend doctor", read "journalctl -u tend" there, and then run this again.',
  });
}
