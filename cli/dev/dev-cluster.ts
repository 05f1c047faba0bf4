import { existsSync, mkdirSync, readdirSync, realpathSync, rmdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { writePrivateFile } from "../../apis/private-file.ts";
import { asProblem, Problem } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { writeConfig } from "../../client/config-writing.ts";
import { Home } from "../../daemon/home/home.ts";
import { etcdCacheFolder } from "../../daemon/installation.ts";
import { obtainEtcd } from "../../daemon/store/etcd/binary.ts";
import { remark } from "../output/terminal.ts";
import type { DevNode } from "./dev-node.ts";
import { found, type Shape, type Store } from "./founding.ts";
import { resolveParents } from "./host/disk.ts";
import { requireRoot } from "./host/tools.ts";
import { Isolation } from "./isolated/isolation.ts";
import { ProcessNode } from "./process-node.ts";

const CONFIG_ENTRIES = ["config.yaml", "config.yaml.peers", "config.pki"];

/** A cluster on this machine, all kept in one folder. */
export class DevCluster {
  readonly folder: string;
  readonly isolation: Isolation;

  constructor(folder: string) {
    this.folder = existsSync(folder) ? realpathSync(folder) : resolveParents(resolve(folder));
    this.isolation = new Isolation(this.folder);
    if (this.isIsolated) requireRoot();
  }

  get configFile(): string {
    return this.path("config.yaml");
  }

  get isIsolated(): boolean {
    return this.isolation.exists;
  }

  get nodes(): DevNode[] {
    const { isIsolated, isolation } = this;
    return this.homes.map((home) => (isIsolated ? isolation.node(home) : new ProcessNode(home)));
  }

  /** Only control peers have one, and any node may have been demoted. */
  get store(): string | undefined {
    return this.homes.find(({ settings }) => settings.store)?.settings.store?.backend;
  }

  node(name: string): DevNode {
    const { nodes } = this;
    const node = nodes.find((candidate) => candidate.name === name);
    if (node) return node;
    const names = nodes.map((other) => other.name);
    throw new Problem({
      code: "NotFound",
      message: `there is no dev node "${name}" in ${this.folder}`,
      remedy:
        nodes.length > 0 ? didYouMean(name, names) : 'Run "tend dev up" first, or give --dir.',
    });
  }

  /** Checks that the folder can hold this shape. Returns whether the cluster has yet to be made. */
  async reserve(shape: Shape): Promise<boolean> {
    const { isolation } = this;
    if (shape.online && !shape.isolated) {
      const message = "--online is for isolated clusters; the others have this machine's network";
      throw new Problem({ code: "Usage", message, remedy: "Add --isolated, or leave it out." });
    }
    if (shape.isolated) isolation.check(shape.online ?? isolation.network.isOnline);
    if (this.isIsolated) await isolation.lock();
    if (this.isIsolated && !isolation.isComplete) {
      await isolation.clear();
      this.removeNodesAndConfig();
    }

    if (this.homes.length > 0) {
      this.requireShape(shape);
      return false;
    }
    if (existsSync(this.configFile)) {
      const message = `${this.configFile} holds the access to another cluster`;
      throw new Problem({ code: "AlreadyExists", message, remedy: "Give another --dir." });
    }
    mkdirSync(this.folder, { recursive: true });
    if (shape.isolated) await isolation.lock();
    return true;
  }

  async create(shape: Shape): Promise<void> {
    const store = shape.store ?? (await this.bestStore());
    if (store === "etcd") await this.obtainEtcd();
    const { endpoints, credentials } = await found(this.path("nodes"), { ...shape, store });
    writeConfig(this.configFile, endpoints, credentials);
    if (!shape.isolated) return;
    // Only what exists can be hidden.
    writePrivateFile(`${this.configFile}.peers`, "");
    const hidden = ["nodes", ...CONFIG_ENTRIES].map((entry) => this.path(entry));
    this.isolation.create(this.homes, shape.online ?? false, hidden);
  }

  async start(nodes: DevNode[]): Promise<void> {
    const etcd = this.store === "etcd" ? await this.obtainEtcd() : undefined;
    if (this.isIsolated) await this.isolation.startNetwork(this.homes);
    // No start may still be under way when a failure leads to cleaning up.
    const starts = nodes.map((node) => node.start(etcd));
    await Promise.allSettled(starts);
    await Promise.all(starts);
  }

  /** Returns the names of the nodes that were running. Of an isolated cluster nothing is kept. */
  async stop({ purge = false }): Promise<string[]> {
    if (this.isIsolated) return this.throwAway();
    const nodes = this.homes.map((home) => new ProcessNode(home));
    const running = nodes.filter(({ pid }) => pid !== undefined).map(({ name }) => name);
    await Promise.all(nodes.map((node) => (purge ? node.discard() : node.stop())));
    if (purge && nodes.length > 0) {
      this.removeNodesAndConfig();
      rmSync(this.path("bin", "etcd"), { force: true });
      for (const folder of [this.path("bin"), this.folder]) removeIfEmpty(folder);
    }
    return running;
  }

  private async throwAway(): Promise<string[]> {
    await this.isolation.lock();
    const running = await this.isolation.clear();
    this.removeNodesAndConfig();
    rmSync(this.isolation.folder, { recursive: true });
    removeIfEmpty(this.folder);
    return running;
  }

  private get homes(): Home[] {
    return this.nodeFolders.filter((folder) => Home.exists(folder)).map((path) => Home.open(path));
  }

  private get nodeFolders(): string[] {
    const names = existsSync(this.path("nodes")) ? readdirSync(this.path("nodes")) : [];
    return names
      .filter((name) => /^n\d+$/.test(name))
      .sort((a, b) => Number(a.slice(1)) - Number(b.slice(1)))
      .map((name) => this.path("nodes", name));
  }

  private requireShape(shape: Shape): void {
    const { isIsolated, store = "" } = this;
    const { isOnline } = this.isolation.network;
    const { length } = this.homes;
    const actual = { nodes: length, store, isolated: isIsolated, online: isOnline };
    const differs = (["nodes", "store", "isolated", "online"] as const).some(
      (key) => shape[key] !== undefined && shape[key] !== actual[key],
    );
    if (!differs && existsSync(this.configFile)) return;
    const kind = isIsolated ? `isolated and ${isOnline ? "online" : "offline"}` : "not isolated";
    throw new Problem({
      code: "AlreadyExists",
      message: `${this.folder} holds another cluster: ${length} nodes on ${store}, ${kind}`,
      remedy: 'Remove it with "tend dev down --purge", or give another --dir.',
    });
  }

  /** The folder may be the user's own, so nothing else in it is touched. */
  private removeNodesAndConfig(): void {
    for (const path of [...this.nodeFolders, ...CONFIG_ENTRIES.map((entry) => this.path(entry))]) {
      rmSync(path, { recursive: true, force: true });
    }
    removeIfEmpty(this.path("nodes"));
  }

  private async bestStore(): Promise<Store> {
    try {
      await this.obtainEtcd();
      return "etcd";
    } catch (error) {
      remark(`Using the embedded store, with one control peer: ${asProblem(error).message}.`);
      return "embedded";
    }
  }

  private obtainEtcd(): Promise<string> {
    const parent = this.isIsolated ? this.isolation.folder : this.folder;
    return obtainEtcd(etcdCacheFolder(join(parent, "bin")), remark);
  }

  private path(...parts: string[]): string {
    return join(this.folder, ...parts);
  }
}

function removeIfEmpty(folder: string): void {
  if (existsSync(folder) && readdirSync(folder).length === 0) rmdirSync(folder);
}
