// `npm run bench [-- NAME...]`: tend beside its peers, as Markdown tables.
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { etcdBinary } from "../support/etcd.ts";
import { obtainAnsible } from "./ansible.ts";
import { obtainCfengine } from "./cfengine.ts";
import { measureFleet, measureHost } from "./converge.ts";
import { measureDashboard } from "./dashboard.ts";
import { measureBarrier, measureExec, measureWrites } from "./fleet.ts";
import { measureFlood } from "./flood.ts";
import { measureGossip } from "./gossip.ts";
import { measureIdle } from "./idle.ts";
import { measureObjects } from "./objects.ts";
import { measurePush, measureTrigger } from "./reacting.ts";
import { reportRendering } from "./rendering.ts";
import { measureRepair } from "./repair.ts";
import { measureScaling } from "./scaling.ts";
import { obtainSshd } from "./sshd.ts";
import { measureStartUp } from "./startup.ts";
import { measureThousand } from "./thousand.ts";

/** Each fetches the peer that it needs, and returns what measures. */
const BENCHMARKS: Record<string, () => () => unknown> = {
  fleet: () => {
    const slow = process.env.BENCH_QUICK
      ? undefined
      : { ansible: obtainAnsible(), sshd: obtainSshd() };
    return measureFleet.bind(null, obtainCfengine(), slow);
  },
  host: () => measureHost.bind(null, obtainCfengine()),
  repair: () => measureRepair.bind(null, obtainCfengine()),
  scaling: () => measureScaling,
  rendering: () => reportRendering,
  exec: () => measureExec.bind(null, obtainSshd()),
  startup: () => measureStartUp,
  barrier: () => measureBarrier,
  writes: () => measureWrites,
  push: () => measurePush,
  trigger: () => measureTrigger,
  flood: () => measureFlood,
  dashboard: () => measureDashboard,
  thousand: () => measureThousand,
  objects: () => measureObjects,
  idle: () => measureIdle,
  gossip: () => measureGossip,
};

const [asked, all] = [process.argv.slice(2), Object.keys(BENCHMARKS)];
if (asked.some((name) => !all.includes(name))) {
  console.error(`Name some of these, or none for all: ${all.join(", ")}.`);
  process.exit(2);
}
const chosen = (asked.length > 0 ? asked : all).map((name) => BENCHMARKS[name]!());
await etcdBinary();

// CFEngine looks its own host up, so where Linux allows it the race has a network of its own.
const ALONE = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
if (!process.env.BENCH_IS_ALONE && spawnSync("unshare", [...ALONE, "true"]).status === 0) {
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, BENCH_IS_ALONE: "1" };
  process.exit(spawnSync("unshare", [...ALONE, ...again], { stdio: "inherit", env }).status ?? 1);
}

console.log(`${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}. Medians.`);
for (const measure of chosen) await measure();
