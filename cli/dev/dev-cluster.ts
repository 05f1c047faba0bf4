import { existsSync, mkdirSync, readdirSync, realpathSync, rmdirSync, rmSync } from "node:fs";
import { join, resolve } from "node:path";
import { ROLES } from "../../apis/kinds/node.ts";
import { asProblem, Problem } from "../../apis/problem.ts";
import { didYouMean } from "../../apis/suggest.ts";
import { writeConfig } from "../../client/config.ts";
import { Home } from "../../daemon/home/home.ts";
import { etcdCacheFolder } from "../../daemon/installation.ts";
import { obtainEtcd } from "../../daemon/store/etcd/binary.ts";
import { remark } from "../output/terminal.ts";
import { DevNode } from "./dev-node.ts";
import { findFreePorts, PORTS_PER_NODE } from "./ports.ts";

const CONTROL_PEERS = 3;
/** Quicker to start than etcd's default, and still steady on a busy machine. */
const ELECTION_MS = 700;
/** All that a dev cluster puts in its folder. */
const OWN_ENTRIES = ["nodes", "bin", "config.yaml", "config.yaml.peers", "config.pki"];

export interface Shape {
  nodes?: number;
  store?: "etcd" | "embedded";
  address: string;
}

/** A cluster of daemons on this machine, all kept in one folder. */
export class DevCluster {
  readonly folder: string;

  constructor(folder: string) {
    this.folder = existsSync(folder) ? realpathSync(folder) : resolve(folder);
  }

  get configFile(): string {
    return join(this.folder, "config.yaml");
  }

  get nodes(): DevNode[] {
    const parent = join(this.folder, "nodes");
    const names = existsSync(parent) ? readdirSync(parent) : [];
    return names
      .sort((a, b) => Number(a.slice(1)) - Number(b.slice(1)))
      .map((name) => join(parent, name))
      .filter((folder) => Home.exists(folder))
      .map((folder) => new DevNode(Home.open(folder)));
  }

  get store(): string | undefined {
    return this.nodes[0]?.home.settings.store?.backend;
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

  /** Makes the cluster, unless the folder holds one of this shape already. */
  async prepare(shape: Shape): Promise<DevCluster> {
    const { length } = this.nodes;
    if (length === 0) return this.create(shape);
    const isSame = (shape.nodes ?? length) === length && (shape.store ?? this.store) === this.store;
    if (isSame && existsSync(this.configFile)) return this;
    throw new Problem({
      code: "AlreadyExists",
      message: `${this.folder} holds another cluster: ${length} nodes on ${this.store ?? ""}`,
      remedy: 'Remove it with "tend dev down --purge", or give another --dir.',
    });
  }

  async start(nodes: DevNode[]): Promise<void> {
    const environment = this.store === "etcd" ? { TEND_ETCD: await this.obtainEtcd() } : {};
    for (const node of nodes) node.start(environment);
  }

  async stop(): Promise<void> {
    await Promise.all(this.nodes.map((node) => node.stop()));
  }

  purge(): void {
    if (this.nodes.length === 0) return;
    for (const entry of OWN_ENTRIES)
      rmSync(join(this.folder, entry), { recursive: true, force: true });
    if (readdirSync(this.folder).length === 0) rmdirSync(this.folder);
  }

  private async create({ nodes: count = 3, store: wanted, address }: Shape): Promise<DevCluster> {
    if (existsSync(this.configFile)) {
      const message = `${this.configFile} holds the access to another cluster`;
      throw new Problem({ code: "AlreadyExists", message, remedy: "Give another --dir." });
    }
    mkdirSync(this.folder, { recursive: true });
    const cluster = new DevCluster(this.folder);
    const backend = wanted ?? (await cluster.bestStore());
    if (backend === "etcd") await cluster.obtainEtcd();

    const firstPort = await findFreePorts(address, count);
    const controlPeers = backend === "etcd" ? CONTROL_PEERS : 1;
    const founders = Array.from({ length: count }, (_, index) => ({
      name: `n${index + 1}`,
      folder: join(cluster.folder, "nodes", `n${index + 1}`),
      address,
      port: firstPort + index * PORTS_PER_NODE,
      roles: ROLES.filter((role) => role !== "control" || index < controlPeers),
      labels: {},
    }));
    const { foundCluster } = await import("../../daemon/identity/founding.ts");
    const store = backend === "etcd" ? { backend, electionMs: ELECTION_MS } : { backend };
    const { endpoints, credentials } = await foundCluster(founders, store);
    writeConfig(cluster.configFile, endpoints, credentials);
    return cluster;
  }

  private async bestStore(): Promise<"etcd" | "embedded"> {
    try {
      await this.obtainEtcd();
      return "etcd";
    } catch (error) {
      remark(`Using the embedded store, with one control peer: ${asProblem(error).message}.`);
      return "embedded";
    }
  }

  private obtainEtcd(): Promise<string> {
    return obtainEtcd(etcdCacheFolder(join(this.folder, "bin")), remark);
  }
}
