// `npm run bench`: tend beside CFEngine and the floor, as a Markdown table.
import { spawnSync } from "node:child_process";
import { cpus } from "node:os";
import { etcdBinary } from "../support/etcd.ts";
import { makeFolder, removeFolder } from "../support/temporary.ts";
import { obtainCfengine } from "./cfengine.ts";
import { compare } from "./converge.ts";
import { measureRepair } from "./repair.ts";
import { measureScaling } from "./scaling.ts";
import { reportRendering } from "./rendering.ts";

const SIZES = [
  { hosts: 3, resources: 100 },
  { hosts: 1, resources: 100 },
  { hosts: 1, resources: 1000 },
];

const cfengine = obtainCfengine();
await etcdBinary();

// CFEngine looks its own host up, so where Linux allows it the race has a network of its own.
const ALONE = ["--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"];
if (!process.env.BENCH_IS_ALONE && spawnSync("unshare", [...ALONE, "true"]).status === 0) {
  const again = [process.execPath, ...process.execArgv, ...process.argv.slice(1)];
  const env = { ...process.env, BENCH_IS_ALONE: "1" };
  process.exit(spawnSync("unshare", [...ALONE, ...again], { stdio: "inherit", env }).status ?? 1);
}

console.log(
  `${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}. Median seconds.\n`,
);
console.log("| Hosts × resources | Command | First run | Nothing to do | Of CFEngine's time |");
console.log("| --- | --- | --- | --- | --- |");
for (const { hosts, resources } of SIZES) {
  const folder = makeFolder();
  try {
    const results = await compare(folder, cfengine, hosts, resources);
    const peer = results.find(({ name }) => name === "CFEngine")!;
    for (const { name, first, noOp } of results) {
      const ratios = `${(first / peer.first).toFixed(2)}, ${(noOp / peer.noOp).toFixed(2)}`;
      console.log(
        `| ${hosts} × ${resources} | ${name} | ${first.toFixed(2)} | ${noOp.toFixed(2)} | ${ratios} |`,
      );
    }
  } finally {
    removeFolder(folder);
  }
}

await measureRepair(cfengine);
await measureScaling();
reportRendering();
