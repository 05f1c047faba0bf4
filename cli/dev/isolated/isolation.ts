import { existsSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../../../daemon/home/home.ts";
import { lockFolder } from "../../../daemon/home/lock.ts";
import { trackingHierarchy } from "../host/cgroup.ts";
import { ThrowawayHost } from "../host/throwaway-host.ts";
import { requireRoot, requireTools } from "../host/tools.ts";
import { MOST_NODES } from "../ports.ts";
import { addressOf } from "./addresses.ts";
import { forwardsTo } from "./forwards.ts";
import { HostNode } from "./host-node.ts";
import { Network } from "./network.ts";

/** The hosts and the network of an isolated dev cluster. Its folder is made first, and removed last. */
export class Isolation {
  readonly folder: string;
  readonly network: Network;
  private locking: Promise<unknown> | undefined;

  constructor(clusterFolder: string) {
    this.folder = join(clusterFolder, "throwaway-hosts");
    this.network = new Network(join(this.folder, "network"));
  }

  /** True also if someone has removed the folder from under the running hosts. */
  get exists(): boolean {
    return existsSync(this.folder) || this.network.cgroup.exists;
  }

  /** False if its making was interrupted. */
  get isComplete(): boolean {
    return existsSync(join(this.folder, "complete"));
  }

  /** Throws unless this machine and this user can run it. */
  check(isOnline: boolean): void {
    requireRoot();
    requireTools(...(isOnline ? (["slirp4netns"] as const) : []));
    trackingHierarchy();
  }

  /** Keeps other commands from making or removing it, for as long as this process lives. */
  async lock(): Promise<void> {
    await (this.locking ??= lockFolder(this.folder));
  }

  node(home: Home): HostNode {
    return new HostNode(home, this.host(home.settings.name), this.network);
  }

  /** `hidden` are the cluster's other files. */
  create(homes: Home[], isOnline: boolean, hidden: string[]): void {
    this.network.create(isOnline);
    const nodes = homes.map((home) => this.node(home));
    const shared = {
      addresses: Object.fromEntries(nodes.map(({ name }) => [name, addressOf(name)])),
      nameServer: this.network.nameServer,
      hidden: [this.folder, ...hidden],
    };
    for (const node of nodes) node.create({ ...shared, name: node.name });
    writeFileSync(join(this.folder, "complete"), "");
  }

  async startNetwork(homes: Home[]): Promise<void> {
    if (this.network.isUp) return;
    // Hosts that outlived their network have lost their interfaces with it.
    await Promise.all(homes.map(({ settings }) => this.host(settings.name).cutPower()));
    await this.network.start(homes.flatMap(forwardsTo));
  }

  /** Ends all that runs, and leaves only the lock. Returns the names of the hosts that were on. */
  async clear(): Promise<string[]> {
    const names = Array.from({ length: MOST_NODES }, (_, index) => `n${index + 1}`);
    const wereOn = names.filter((name) => this.host(name).isOn);
    rmSync(join(this.folder, "complete"), { force: true });
    await Promise.all(names.map((name) => this.host(name).destroy()));
    await this.network.cgroup.destroy();
    for (const name of readdirSync(this.folder).filter((name) => !name.startsWith("."))) {
      rmSync(join(this.folder, name), { recursive: true });
    }
    return wereOn;
  }

  private host(name: string): ThrowawayHost {
    return new ThrowawayHost(join(this.folder, name));
  }
}
