// An isolated dev cluster whose nodes have small disks and clocks that can be skewed.
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { outerEndpoint } from "../../apis/kinds/node.ts";
import { DevCluster } from "../../cli/dev/dev-cluster.ts";
import { runTool } from "../../cli/dev/host/tools.ts";
import type { HostNode } from "../../cli/dev/isolated/host-node.ts";
import { untilReady } from "../../cli/dev/readiness.ts";
import { makeHostFolder } from "../hosts/support/leftovers.ts";
import { loopbackAddress, Operator } from "../support/cluster.ts";
import { prepareHost } from "./host/preparing.ts";

export const PEERS = ["n1", "n2", "n3"];
export const NODES = [...PEERS, "n4"];
/** etcd sets aside two files of 64 MiB. */
export const DISK_BYTES = 400 * 2 ** 20;

export class Testbed extends Operator {
  readonly dev: DevCluster;
  private readonly disks: string[] = [];

  constructor() {
    super(makeHostFolder());
    this.dev = new DevCluster(this.folder);
  }

  async up(variant: string | undefined) {
    const { dev } = this;
    const shape = {
      nodes: NODES.length,
      store: "etcd",
      isolated: true,
      address: loopbackAddress(),
    } as const;
    await dev.reserve(shape);
    for (const node of NODES) this.mountDisk(join(this.folder, "nodes", node));
    await dev.create(shape);
    for (const node of NODES) prepareHost(this.node(node), variant);
    await dev.start(dev.nodes);
    await untilReady(dev, dev.nodes);
  }

  async down() {
    for (const disk of this.disks.splice(0)) runTool(["umount", "--lazy", disk]);
    await this.dev.stop({ purge: true });
    this.cleanUp();
  }

  node(name: string) {
    return this.dev.node(name) as HostNode;
  }

  /** A client that asks this control peer first. The index wraps around. */
  clientOf(index: number) {
    const order = PEERS.map((_, place) => PEERS[(index + place) % PEERS.length]!);
    return this.client(order.map((peer) => outerEndpoint(this.node(peer).home.settings)));
  }

  /** The machine's path to a file of a host that is on. */
  pathIn(node: string, path: string) {
    const { pid } = this.node(node).host;
    if (pid === undefined) throw new Error(`${node} is off`);
    return `/proc/${pid}/root${path}`;
  }

  /** The command runs in a mount namespace of its own, so these end with it. */
  private mountDisk(folder: string) {
    mkdirSync(folder, { recursive: true });
    runTool(["mount", "-t", "tmpfs", "-o", `size=${DISK_BYTES},mode=700`, "chaos", folder]);
    this.disks.push(folder);
  }
}
