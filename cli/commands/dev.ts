import { dirname, resolve } from "node:path";
import { Option, type Command } from "commander";
import { Problem } from "../../apis/problem.ts";
import { findConfig } from "../../client/config.ts";
import { DevCluster, type Shape } from "../dev/dev-cluster.ts";
import type { DevNode } from "../dev/dev-node.ts";
import { untilReady } from "../dev/readiness.ts";
import { addCommand, numberBetween, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";

const MOST_NODES = 50;

interface Options extends OutputOptions {
  dir: string;
}

type Fault = (node: DevNode, cluster: DevCluster) => Promise<void> | void;

const FAULTS: [name: string, done: string, description: string, Fault][] = [
  ["kill", "killed", "Send SIGKILL to a node's daemon and its etcd member", (node) => node.kill()],
  ["start", "started", "Start a node again, and wait until it is ready", start],
  ["freeze", "frozen", "Send SIGSTOP to a node's daemon and its etcd member", freeze],
  ["thaw", "thawed", "Let a frozen node go on", (node) => running(node).signal("SIGCONT")],
];

export function register(program: Command): void {
  const dev = program.command("dev").description("Run a cluster on this machine, to try things on");
  const add = (usage: string, description: string, examples: string[]): Command =>
    addCommand(dev, usage, description, examples).option(
      "--dir <dir>",
      "where all of it is kept",
      ".tend",
    );
  dev.addHelpText("after", "\nExamples:\n  tend dev up\n  tend dev kill n1\n  tend dev down");

  const store = new Option("--store <store>", "the default is etcd, if one can be had");
  add("up", "Start the nodes n1, n2, ..., and wait until they are ready", [
    "tend dev up",
    "tend dev up --nodes 5 --store embedded --dir /tmp/lab",
  ])
    .option("--nodes <count>", "how many (default: 3)", numberBetween(1, MOST_NODES))
    .addOption(store.choices(["etcd", "embedded"]))
    .option("--address <ip>", "the loopback address to listen on", "127.0.0.1")
    .action(up);

  add("down", "Stop every node. Their data stays for the next up", ["tend dev down --purge"])
    .option("--purge", "remove their data too")
    .action(down);

  for (const [name, done, description, inflict] of FAULTS) {
    add(`${name} <node>`, description, [`tend dev ${name} n2`]).action(
      async (node: string, { dir, output }: Options) => {
        const cluster = new DevCluster(dir);
        await inflict(cluster.node(node), cluster);
        await print(output, { node, state: done }, () => [`${node} ${done}`]);
      },
    );
  }
}

async function up(options: Options & Shape): Promise<void> {
  const cluster = await new DevCluster(options.dir).prepare(options);
  const { nodes, store = "", configFile: config } = cluster;
  await cluster.start(nodes);
  await untilReady(cluster, nodes);

  const described = nodes.map(({ name, pid, home, logFile }) => {
    return { name, pid, roles: home.settings.roles, address: home.endpoint, log: logFile };
  });
  const isFound = resolve(findConfig()) === config;
  await print(options.output, { dir: cluster.folder, config, store, nodes: described }, () => [
    `${nodes.map(({ name }) => name).join(", ")} ready, on ${store === "etcd" ? store : "the embedded store"}.`,
    ...(isFound ? [] : [`To use this cluster: export TEND_CONFIG=${config}`]),
  ]);
}

async function down({ dir, purge, output }: Options & { purge?: boolean }): Promise<void> {
  const cluster = new DevCluster(dir);
  const stopped = cluster.nodes.filter(({ pid }) => pid !== undefined).map(({ name }) => name);
  await cluster.stop();
  if (purge) cluster.purge();
  const line = stopped.length > 0 ? `${stopped.join(", ")} stopped.` : "No dev node was running.";
  await print(output, { stopped }, () => [line]);
}

async function start(node: DevNode, cluster: DevCluster): Promise<void> {
  await cluster.start([node]);
  await untilReady(cluster, [node]);
}

function freeze(node: DevNode): void {
  running(node).signal("SIGSTOP");
}

function running(node: DevNode): DevNode {
  if (node.pid !== undefined) return node;
  const remedy = `Start it with "tend dev start ${node.name} --dir ${dirname(dirname(node.home.folder))}".`;
  throw new Problem({ code: "Refused", message: `${node.name} is not running`, remedy });
}
