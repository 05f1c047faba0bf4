// Makes a running node of a host that has tend installed, from whatever point it had come to.
import { Problem } from "../../apis/problem.ts";
import type { Labels } from "../../apis/selector.ts";
import type { Client } from "../../client/client.ts";
import { remark } from "../output/terminal.ts";
import { quote } from "../shell-words.ts";
import type { Host } from "./hosts.ts";
import { LAUNCHER, STARTING } from "./layout.ts";
import { awaitWell } from "./readiness.ts";

const TOKEN_SECONDS = 600;
/** One that has only been stopped needs no token. */
const RETURN_PATIENCE_MS = 5000;

export interface Terms {
  roles: string[];
  labels: Labels;
  /** Whether it is known to be a member whose daemon has been started. */
  isRunning?: boolean;
}

export async function enlist(
  client: Client,
  host: Host,
  { isRunning, ...terms }: Terms,
): Promise<void> {
  if (!isRunning) {
    await admit(client, host, terms);
    await host.remote.run("start the daemon", STARTING);
  }
  await awaitWell(client, host.name);
  remark(`${host.name}: ready`);
}

async function admit(client: Client, host: Host, terms: Terms): Promise<void> {
  const { name, address, remote, settings } = host;
  const known = (await client.status()).nodes.find((node) => node.name === name);
  if (settings && !known) {
    const message = `${name} has been removed from the cluster, and still has its data folder`;
    throw new Problem({
      code: "Refused",
      message,
      remedy: `Clear it with "tend node remove ${name} --ssh ${remote.destination}".`,
    });
  }

  if (!settings) {
    // It has never run: its token was spent, and the answer lost.
    if (known?.version === "") await client.delete([{ kind: "Node", namespace: "", name }]);
    remark(`${name}: joining as ${terms.roles.join(", ")}, at ${address}`);
    const { token } = await client.invite({ ...terms, ttlSeconds: TOKEN_SECONDS });
    await remote.run(
      "join",
      `${LAUNCHER} join - ${quote(`--name=${name}`, `--address=${address}`)}`,
      token,
    );
    return;
  }

  remark(`${name}: a member already, which keeps its roles and labels`);
  // A control peer certifies itself, and to stop one could cost the quorum.
  if (known?.roles.includes("control")) return;
  await remote.run("start the daemon", "systemctl start --no-block tend");
  const waiting = awaitWell(client, name, { patienceMs: RETURN_PATIENCE_MS });
  if (
    await waiting.then(
      () => true,
      () => false,
    )
  )
    return;
  remark(`${name}: letting it back in`);
  const { token } = await client.invite({ roles: [], node: name, ttlSeconds: TOKEN_SECONDS });
  const rejoining = `systemctl stop tend\n${LAUNCHER} join - || { systemctl start --no-block tend; exit 1; }`;
  await remote.run("join again", rejoining, token);
}
