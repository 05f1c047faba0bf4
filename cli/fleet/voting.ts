import { Problem } from "../../apis/problem.ts";
import type { Client } from "../../client/client.ts";
import { remark } from "../output/terminal.ts";
import { awaitWell, CATCH_UP_PATIENCE_MS } from "./readiness.ts";

export async function promoteAndWait(client: Client, name: string): Promise<void> {
  await client.operations.promote(name);
  remark(
    `${name}: copying the store. If that never ends, "tend node demote ${name}" takes this back.`,
  );
  await awaitWell(client, name, { patienceMs: CATCH_UP_PATIENCE_MS });
}

/** A voter that answers leaves last, so that there are never fewer. One that does not has to go first. */
export async function replaceVoter(client: Client, old: string, name: string): Promise<void> {
  if (old === name) {
    const remedy = `To have it copy the store afresh, demote ${old} and then promote it.`;
    throw new Problem({ code: "Usage", message: "a node cannot replace itself", remedy });
  }
  await client.get({ kind: "Node", name: old });
  await client.operations.promote(name, { dryRun: true });
  const { store } = await client.status();
  const isSilent = store?.members.some((it) => it.name === old && !it.isReachable);
  if (isSilent) await client.operations.demote(old);
  await promoteAndWait(client, name);
  await client.operations.demote(old);
}

export function voteLines(controlPeers: string[]): string[] {
  const { length } = controlPeers;
  const advice = `${length} control peers survive no more failures than ${length - 1}: make their number odd.`;
  return [
    `The control peers are ${controlPeers.join(", ")}.`,
    ...(length % 2 === 0 ? [advice] : []),
  ];
}
