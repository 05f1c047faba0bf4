import { randomInt } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, afterEach, beforeAll, expect, onTestFinished } from "vitest";
import { outerEndpoint } from "../../apis/kinds/node.ts";
import { Client } from "../../client/client.ts";
import { readConfig } from "../../client/config.ts";
import { Home } from "../../daemon/home/home.ts";
import { etcdUrls } from "../../daemon/home/settings.ts";
import { openEtcdStore } from "../../daemon/store/etcd/etcd-store.ts";
import { launchTend, ok, tend, type Invocation } from "./cli.ts";
import { object } from "./manifests.ts";
import { runInResident, suitsResident } from "./residents.ts";
import { makeFolder, removeFolder, temporaryFolder } from "./temporary.ts";

const LOG_LINES_SHOWN = 15;

/** A loopback address of its own, so that tests in parallel never want the same port. */
export function loopbackAddress() {
  return `127.${randomInt(1, 255)}.${randomInt(1, 255)}.${randomInt(1, 255)}`;
}

export function readIfAny(path: string) {
  return existsSync(path) ? readFileSync(path, "utf8") : undefined;
}

/** A cluster as its operator sees it: through the CLI and the client library. */
export class Operator {
  readonly folder: string;
  readonly config: string;
  private readonly clients: Client[] = [];

  constructor(folder = makeFolder()) {
    this.folder = folder;
    this.config = join(folder, "config.yaml");
  }

  launch(args: string[], invocation: Invocation = {}) {
    const env = { TEND_CONFIG: this.config, ...invocation.env };
    return launchTend(args, { cwd: this.folder, ...invocation, env });
  }

  /** A command that must have a process of its own needs `launch`. */
  tend(args: string[], invocation: Invocation = {}) {
    if (!suitsResident(args, invocation)) return this.launch(args, invocation).ended;
    const env = { TEND_CONFIG: this.config, ...invocation.env };
    return runInResident(args, { cwd: this.folder, ...invocation, env });
  }

  async json(args: string[], invocation?: Invocation) {
    return JSON.parse((await ok(this.tend([...args, "-o", "json"], invocation))).stdout);
  }

  apply(input: string, ...flags: string[]) {
    return this.json(["apply", "-f", "-", ...flags], { input });
  }

  async names(kind: string, ...flags: string[]): Promise<string[]> {
    const { items } = await this.json(["get", kind, ...flags]);
    return items.map((item: { metadata: { name: string } }) => item.metadata.name);
  }

  /** It tries the endpoints in this order, and no others. */
  client(endpoints?: string[]) {
    const config = readConfig(this.config);
    const { credentials } = config;
    const client = new Client(endpoints ? { credentials, endpoints } : config);
    this.clients.push(client);
    return client;
  }

  cleanUp() {
    for (const client of this.clients) client.close();
    removeFolder(this.folder);
  }
}

/** Real daemons, started by `tend dev up`. */
export class TestCluster extends Operator {
  readonly address = loopbackAddress();
  private shared: Client | undefined;

  dev(...args: string[]) {
    return ok(tend(["dev", ...args, "--dir", this.folder]));
  }

  home(node: string) {
    return Home.open(join(this.folder, "nodes", node));
  }

  endpoint(node: string) {
    return outerEndpoint(this.home(node).settings);
  }

  pid(node: string) {
    return Number(readFileSync(this.home(node).path("daemon.pid"), "utf8"));
  }

  logText(node: string) {
    return readFileSync(this.home(node).path("daemon.log"), "utf8");
  }

  log(node: string) {
    const lines = this.logText(node).split("\n");
    return lines.filter((line) => line.endsWith("}")).map((line) => JSON.parse(line));
  }

  /** The store itself, through a node's etcd member, until the current test ends. */
  store(node: string) {
    const { settings, storeCredentials } = this.home(node);
    const store = openEtcdStore({
      endpoints: [etcdUrls(settings).clientUrl],
      credentials: storeCredentials,
      prefix: `/tend/${settings.cluster}/`,
      discover: false,
      log: { debug() {}, info() {}, warn() {}, error() {} },
    });
    onTestFinished(() => store.close());
    return store;
  }

  /** For polling, which would be slow through the CLI. */
  get api() {
    return (this.shared ??= this.client());
  }

  async health(node: string, client = this.api) {
    return (await client.get({ kind: "Node", name: node })).status?.get("health");
  }

  /** By the time that a later change has run, the leader has looked at every earlier one. */
  async settle(node = "n1") {
    const marker = join(temporaryFolder(), "marker");
    const steps = [{ file: { path: marker, content: "" } }];
    await this.api.create(
      object("TaskBook", `settle-${Date.now()}`, { target: { nodes: [node] }, steps }),
    );
    await expect.poll(() => readIfAny(marker)).toBe("");
  }

  async leader() {
    const { items } = await this.api.list({ kind: "Node" });
    return items.find(({ status }) => status?.get("leader"))?.metadata.name ?? "";
  }
}

/** A cluster for all the tests of a file. */
export function useCluster(...flags: string[]) {
  return keepRunning(new TestCluster(), flags);
}

export function keepRunning<Cluster extends TestCluster>(cluster: Cluster, flags: string[]) {
  beforeAll(() => cluster.dev("up", "--address", cluster.address, ...flags));
  afterEach(async ({ task }) => {
    if (task.result?.state !== "fail") return;
    for (const node of readdirSync(join(cluster.folder, "nodes"))) {
      const lines = cluster.logText(node).split("\n");
      console.error(lines.slice(-LOG_LINES_SHOWN).join("\n"));
    }
    // So that one failure is not followed by others that only hide it.
    await cluster.dev("up");
  });
  afterAll(async () => {
    await cluster.dev("down", "--purge");
    cluster.cleanUp();
  });
  return cluster;
}
