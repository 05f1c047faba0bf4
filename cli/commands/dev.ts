import { dirname, resolve } from "node:path";
import { Option, type Command } from "commander";
import { outerEndpoint } from "../../apis/kinds/node.ts";
import { Problem } from "../../apis/problem.ts";
import { findConfig } from "../../client/contexts.ts";
import { bringUp } from "../dev/bring-up.ts";
import { DevCluster } from "../dev/dev-cluster.ts";
import type { DevNode } from "../dev/dev-node.ts";
import type { Shape } from "../dev/founding.ts";
import { HostNode } from "../dev/isolated/host-node.ts";
import { runAttached, runCaptured } from "../dev/isolated/shell.ts";
import { MOST_NODES } from "../dev/ports.ts";
import { untilReady } from "../dev/readiness.ts";
import { addCommand, addGroup, numberBetween, type OutputOptions } from "../options.ts";
import { print } from "../output/data.ts";

interface Options extends OutputOptions {
  dir: string;
}

type Fault = (node: DevNode, cluster: DevCluster) => Promise<void> | void;

const FAULTS: [name: string, done: string, description: string, Fault][] = [
  [
    "kill",
    "killed",
    "Send SIGKILL to a node's daemon and etcd member, or cut its host's power",
    (node) => node.kill(),
  ],
  ["start", "started", "Start a node again, and wait until it is ready", start],
  ["freeze", "frozen", "Send SIGSTOP to a node's daemon and its etcd member", freeze],
  ["thaw", "thawed", "Let a frozen node go on", (node) => running(node).signal("SIGCONT")],
  ["cut", "cut off", "Cut an isolated node off from the network", cut],
  ["heal", "healed", "Put a node that was cut off back on the network", heal],
];

export function register(program: Command): void {
  const dev = addGroup(program, "dev", "Run a cluster on this machine, to try things on", [
    "tend dev up",
    "tend dev kill n1",
    "tend dev down",
  ]);
  const add = (usage: string, description: string, examples: string[]): Command =>
    addCommand(dev, usage, description, examples).option(
      "--dir <dir>",
      "where all of it is kept",
      ".tend",
    );

  const store = new Option("--store <store>", "the default is etcd, if one can be had");
  add("up", "Start the nodes n1, n2, ..., and wait until they are ready", [
    "tend dev up",
    "tend dev up --nodes 5 --store embedded --dir /tmp/lab",
    "sudo tend dev up --isolated --online",
  ])
    .option("--nodes <count>", "how many (default: 3)", numberBetween(1, MOST_NODES))
    .addOption(store.choices(["etcd", "embedded"]))
    .option("--isolated", "make each node a throwaway systemd host; needs root")
    .option("--online", "let isolated hosts use this machine's network")
    .option("--address <ip>", "the loopback address to listen on", "127.0.0.1")
    .action(up);

  add("down", "Stop every node. Unless they are isolated, their data stays for the next up", [
    "tend dev down --purge",
  ])
    .option("--purge", "remove their data too")
    .action(down);

  add(
    "shell <node> [command...]",
    "Run a command, or a shell, as root in an isolated node's host",
    ["tend dev shell n1", "tend dev shell n1 -- systemctl status nginx"],
  ).action(shell);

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
  const cluster = new DevCluster(options.dir);
  await bringUp(cluster, options);
  const { nodes, store = "", configFile: config, isIsolated: isolated } = cluster;

  const described = nodes.map(({ name, pid, home, logFile }) => {
    const address = outerEndpoint(home.settings);
    return { name, pid, roles: home.settings.roles, address, log: logFile };
  });
  const isFound = resolve(findConfig()) === config;
  const result = { dir: cluster.folder, config, store, isolated, nodes: described };
  await print(options.output, result, () => [
    `${nodes.map(({ name }) => name).join(", ")} ready, on ${store === "etcd" ? store : "the embedded store"}.`,
    ...(isFound ? [] : [`To use this cluster: export TEND_CONFIG=${config}`]),
  ]);
}

async function down({ dir, purge, output }: Options & { purge?: boolean }): Promise<void> {
  const stopped = await new DevCluster(dir).stop({ purge });
  const line = stopped.length > 0 ? `${stopped.join(", ")} stopped.` : "No dev node was running.";
  await print(output, { stopped }, () => [line]);
}

async function shell(name: string, command: string[], { dir, output }: Options): Promise<void> {
  const node = isolated(new DevCluster(dir).node(name));
  if (node.host.pid === undefined) throw notRunning(node);
  if (output === "text") {
    process.exitCode = await runAttached(node.host, command);
    return;
  }
  const result = runCaptured(node.host, command);
  await print(output, { node: name, ...result });
  process.exitCode = result.status;
}

async function start(node: DevNode, cluster: DevCluster): Promise<void> {
  await cluster.start([node]);
  await untilReady(cluster, [node]);
}

function freeze(node: DevNode): void {
  running(node).signal("SIGSTOP");
}

function cut(node: DevNode): void {
  isolated(node).network.cut(node.name);
}

function heal(node: DevNode): void {
  isolated(node).network.heal(node.name);
}

function isolated(node: DevNode): HostNode {
  if (node instanceof HostNode) return node;
  throw new Problem({
    code: "Refused",
    message: `${node.name} has no host or network of its own, as this cluster is not isolated`,
    remedy: 'Replace it: "tend dev down --purge", then "tend dev up --isolated".',
  });
}

function running(node: DevNode): DevNode {
  if (node.pid === undefined) throw notRunning(node);
  return node;
}

function notRunning(node: DevNode): Problem {
  const remedy = `Start it with "tend dev start ${node.name} --dir ${dirname(dirname(node.home.folder))}".`;
  return new Problem({ code: "Refused", message: `${node.name} is not running`, remedy });
}
