import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { DevCluster } from "../../../cli/dev/dev-cluster.ts";
import type { HostNode } from "../../../cli/dev/isolated/host-node.ts";
import { keepRunning, TestCluster } from "../../support/cluster.ts";
import { object } from "../../support/manifests.ts";
import { EXCHANGE, TestHost } from "./host.ts";
import { makeHostFolder } from "./leftovers.ts";

/** A node's host. Its power is the cluster's to switch: `cluster.dev("kill", node)`. */
class NodeHost extends TestHost {
  /** It is in the host's memory, so a reboot empties it. */
  override get exchange() {
    const folder = `/proc/${this.machine.pid}/root${EXCHANGE}`;
    mkdirSync(folder, { recursive: true });
    return folder;
  }
}

/** Real daemons, each in a throwaway host, started by `tend dev up --isolated`. */
export class IsolatedCluster extends TestCluster {
  constructor() {
    super(makeHostFolder());
  }

  node(name: string) {
    return new DevCluster(this.folder).node(name) as HostNode;
  }

  host(node: string): TestHost {
    return new NodeHost(this.node(node).host);
  }

  /** The machine's id for the daemon. systemd starts it again if it is killed. */
  override pid(node: string) {
    const { pid } = this.node(node);
    if (pid === undefined) throw new Error(`${node}'s daemon is not running`);
    return pid;
  }

  override async settle() {
    const name = `settle-${Date.now()}`;
    const path = join("/run", name);
    const steps = [{ file: { path, content: "" } }];
    await this.api.create(object("TaskBook", name, { target: { nodes: ["n1"] }, steps }));
    const host = this.host("n1");
    await expect.poll(async () => (await host.run(["test", "-e", path])).status).toBe(0);
  }
}

/** An isolated cluster for all the tests of a file. The flags are those of `tend dev up`. */
export function useIsolatedCluster(...flags: string[]) {
  return keepRunning(new IsolatedCluster(), ["--isolated", ...flags]);
}
