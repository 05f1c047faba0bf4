// What `tend dev up --isolated` costs, as a Markdown table. It needs root.
import { DevCluster } from "../../cli/dev/dev-cluster.ts";
import type { HostNode } from "../../cli/dev/isolated/host-node.ts";
import { readOrEmpty } from "../../cli/dev/processes.ts";
import { makeHostFolder } from "../hosts/support/leftovers.ts";
import { ok, tend } from "../support/cli.ts";
import { etcdBinary } from "../support/etcd.ts";
import { median } from "./measure.ts";

const ROUNDS = 5;

/** Proportional set sizes, in which a page that several processes share counts once. */
function memoryMiB(pids: number[]) {
  const sizes = pids.map((pid) => /^Pss: +(\d+)/m.exec(readOrEmpty(`/proc/${pid}/smaps_rollup`)));
  return sizes.reduce((sum, match) => sum + Number(match?.[1] ?? 0), 0) / 1024;
}

async function round(flags: string[]) {
  const folder = makeHostFolder();
  const seconds = async (...args: string[]) =>
    (await ok(tend(["dev", ...args, "--dir", folder]))).elapsedMs / 1000;

  const up = await seconds("up", "--isolated", ...flags);
  const { nodes, isolation } = new DevCluster(folder);
  const cgroups = (nodes as HostNode[]).map(({ host }) => host.cgroup);
  const all = memoryMiB([isolation.network.cgroup, ...cgroups].flatMap((it) => it.pids()));
  const tends = memoryMiB(cgroups.flatMap((it) => it.pids("system.slice/tend.service")));
  return { up, down: await seconds("down"), all, tends };
}

await etcdBinary();
console.log("| Flags | `up` | `down` | Memory | Of which tend and etcd |");
console.log("| --- | --- | --- | --- | --- |");
for (const flags of ["--nodes 3", "--nodes 1 --store embedded"]) {
  const rounds: Awaited<ReturnType<typeof round>>[] = [];
  while (rounds.length < ROUNDS) rounds.push(await round(flags.split(" ")));
  const middle = (key: keyof (typeof rounds)[number]) => median(rounds.map((it) => it[key]));
  const times = [middle("up"), middle("down")].map((time) => `${time.toFixed(1)} s`);
  const sizes = [middle("all"), middle("tends")].map((size) => `${size.toFixed(0)} MiB`);
  console.log(`| \`${flags}\` | ${[...times, ...sizes].join(" | ")} |`);
}
