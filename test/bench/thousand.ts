// A run with nothing to do on 1,000 nodes, or on BENCH_NODES, and what it costs the control peers.
import { fork, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pause } from "../../apis/waiting.ts";
import { ok, tend, TEND_ENVIRONMENT } from "../support/cli.ts";
import { object } from "../support/manifests.ts";
import { writeFiles } from "../support/temporary.ts";
import { withCluster, type Bench } from "./cluster.ts";
import { bundleCrowd } from "./crowd/bundle.ts";
import type { Newcomer } from "./crowd/daemons.ts";
import { median } from "./measure.ts";
import { mebibytes, pidOf, processorMs } from "./usage.ts";
import { forTend, workloadOf } from "./workload.ts";

const NODES = Number(process.env.BENCH_NODES ?? 1000);
const PEERS = ["n1", "n2", "n3"];
const PROCESSES = 4;
const STEPS = 50;
const WARM_UPS = 2;
const ROUNDS = 5;
const IDLE_SECONDS = 10;
const PATIENCE_MS = 300_000;
/** At the default, the gossip of so many would take both cores by itself. */
const PROBE_INTERVAL = "5m";

const NAMES = Array.from({ length: NODES }, (_, index) => `w${index + 1}`);

export function measureThousand() {
  return withCluster(PEERS.length, async (bench) => {
    const program = await bundleCrowd();
    // All the nodes watch the folders above their files, and would each hear of every line.
    mkdirSync(join(bench.folder, "logs"));
    const crowds = Array.from({ length: PROCESSES }, (_, index) => {
      const log = openSync(join(bench.folder, "logs", `crowd-${index}.log`), "w");
      const env = { ...process.env, ...TEND_ENVIRONMENT };
      const crowd = fork(program, {
        env,
        execArgv: [],
        detached: true,
        stdio: ["ignore", log, "inherit", "ipc"],
      });
      closeSync(log);
      return crowd;
    });
    const endings = crowds.map((crowd) => once(crowd, "exit"));
    try {
      await populate(bench, crowds);
      await measure(bench, crowds);
    } finally {
      for (const crowd of crowds) crowd.kill("SIGKILL");
      await Promise.all(endings);
    }
  });
}

async function populate({ folder, client }: Bench, crowds: ChildProcess[]) {
  const slowGossip = object("Config", "default", { gossip: { probeInterval: PROBE_INTERVAL } });
  await client.apply({ objects: [slowGossip] });
  const fill = async (crowd: ChildProcess, share: number) => {
    for (const [index, name] of NAMES.entries()) {
      if (index % crowds.length !== share) continue;
      const { token } = await client.invite({ roles: ["work"], labels: { crowd: "yes" } });
      const address = `127.1.${Math.floor(index / 250)}.${1 + (index % 250)}`;
      const home = join(folder, "homes", name);
      crowd.send({ token, folder: home, name, address, port: 7400 } satisfies Newcomer);
      await once(crowd, "message", { signal: AbortSignal.timeout(PATIENCE_MS) });
    }
  };
  await Promise.all(crowds.map(fill));

  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(1000)) {
    const { items } = await client.list({ kind: "Node" });
    if (items.every(({ status }) => status?.get("health") === "alive")) return;
  }
  throw new Error("not all nodes came alive");
}

function writeSite(folder: string) {
  // Half of the usual hundred would have two and a half links, and as many commands.
  const workload = { ...workloadOf(STEPS), stamps: [], links: workloadOf(100).links };
  const files = forTend(workload, "workload", join(folder, "hosts"));
  // Drift is only reported, so that a run can be shown to find it.
  const site = files["site.yaml"].replace("{all: true}", "{selector: crowd}\n  drift: report");
  writeFiles(join(folder, "site"), { ...files, "site.yaml": site });
  for (const name of NAMES) mkdirSync(join(folder, "hosts", name), { recursive: true });
  return workload;
}

async function measure({ folder, config, client }: Bench, crowds: ChildProcess[]) {
  const parties = {
    peers: PEERS.map((name) => pidOf(folder, name)),
    etcd: PEERS.map((name) => pidOf(folder, name, "etcd.pid")),
    nodes: crowds.map(({ pid }) => pid!),
  };
  const meters = async () => ({
    ms: performance.now(),
    // Each transaction, of whatever kind, takes one revision of the store.
    writes: Number(/\d+$/.exec((await client.list({ kind: "Namespace" })).resourceVersion)),
    peers: sum(parties.peers.map(processorMs)),
    etcd: sum(parties.etcd.map(processorMs)),
    nodes: sum(parties.nodes.map(processorMs)),
  });
  type Cost = Awaited<ReturnType<typeof meters>>;
  const costOf = async (work: () => Promise<unknown>) => {
    const before = await meters();
    await work();
    const after = Object.entries(await meters()) as [keyof Cost, number][];
    return Object.fromEntries(after.map(([key, value]) => [key, value - before[key]])) as Cost;
  };
  const converge = async (args: string[], changes: number) => {
    const { stdout } = await ok(tend(args, { env: { TEND_CONFIG: config } }));
    const [, nodes, changed = 0] = /on (\d+) of \d+ nodes(?:: (\d+) steps? changed)?/.exec(stdout)!;
    if (Number(nodes) !== NODES || Number(changed) !== changes) throw new Error(stdout.slice(-500));
  };
  const show = (name: string, costs: Cost[]) => {
    const usual = (key: keyof Cost) => median(costs.map((cost) => cost[key]));
    const seconds = (["ms", "peers", "etcd", "nodes"] as const).map((key) => usual(key) / 1000);
    const cells = [...seconds.map((it) => it.toFixed(2)), usual("writes")];
    console.log(`| ${name} | ${cells.join(" | ")} |`);
  };

  const { files } = writeSite(folder);
  const heads = ["Time, s", "Processor time of the control peers", "of etcd", "of the nodes"];
  console.log(`\n| ${NODES} nodes × ${STEPS} steps | ${heads.join(" | ")} | Store writes |`);
  console.log("| --- | --- | --- | --- | --- | --- |");
  const apply = ["apply", "-f", join(folder, "site")];
  show("First run", [await costOf(() => converge(apply, NODES * STEPS))]);
  const costs: Cost[] = [];
  for (let round = 0; round < WARM_UPS + ROUNDS; round++) {
    costs.push(await costOf(() => converge(["run", "workload"], 0)));
  }
  show("Nothing to do", costs.slice(WARM_UPS));
  show("Idle", [await costOf(() => pause(IDLE_SECONDS * 1000))]);
  const largest = Math.max(...parties.peers.map((pid) => mebibytes(pid).resident));
  console.log(`\nThe largest control peer takes ${largest.toFixed(0)} MiB.`);

  // A run that only seemed to read would miss this.
  const spoilt = join(folder, "hosts", NAMES.at(-1)!, files[0]!.path);
  writeFileSync(spoilt, readFileSync(spoilt, "utf8").toUpperCase());
  await converge(["run", "workload"], 1);
}

function sum(numbers: number[]) {
  return numbers.reduce((total, it) => total + it, 0);
}
