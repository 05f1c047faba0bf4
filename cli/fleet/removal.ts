import { messageOf, Problem } from "../../apis/problem.ts";
import type { Client } from "../../client/client.ts";
import { currentConfig } from "../current-config.ts";
import { isOfCluster } from "./hosts.ts";
import { REMOVING } from "./layout.ts";
import { Ledger } from "./ledger.ts";
import { Remote, type SshOptions } from "./ssh.ts";
import { survey } from "./survey.ts";

export interface RemovalOptions extends SshOptions {
  ssh?: string | false;
}

export interface Removal {
  wasControl: boolean;
  isCleared: boolean;
  /** It was a control peer that could not be told, and its host was left alone. */
  keepsKeys: boolean;
}

/** The cluster comes first, so that a host which cannot be reached is shut out all the same. */
export async function removeNode(
  client: Client,
  name: string,
  options: RemovalOptions,
): Promise<Removal> {
  const ledger = new Ledger(currentConfig().path);
  const posting = ledger.hosts.find((host) => host.name === name);
  const destination = options.ssh ?? posting?.ssh;
  const remote = destination ? new Remote(destination, options) : undefined;
  const node = (await client.status()).nodes.find((it) => it.name === name);
  const wasControl = node?.roles.includes("control") ?? false;
  const isUnaware = wasControl && (await client.operations.demote(name)).isUnaware;
  // With nothing else to do, an unknown name is for the cluster to refuse.
  if (node ?? !(remote ?? posting)) await client.delete([{ kind: "Node", namespace: "", name }]);

  if (remote) await clear(remote, name);
  ledger.forget(name);
  return { wasControl, isCleared: remote !== undefined, keepsKeys: isUnaware && !remote };
}

async function clear(remote: Remote, name: string): Promise<void> {
  try {
    const { settings } = await survey(remote, { isLeaving: true });
    const isOurs = !settings || isOfCluster(currentConfig().credentials, settings.cluster);
    if (!isOurs || (settings?.name ?? name) !== name) {
      throw new Error(
        `${remote.destination} is ${isOurs ? `the node ${settings?.name ?? ""}` : "of another cluster"}`,
      );
    }
    await remote.run("remove tend", REMOVING);
  } catch (cause) {
    throw new Problem({
      code: "Environment",
      message: `${name} is out of the cluster, but its host was not cleared: ${messageOf(cause)}`,
      remedy: "Run this again with the right --ssh, or with --no-ssh if the host is gone.",
      cause,
    });
  }
}
