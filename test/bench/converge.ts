import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { launch, ok, ROOT, TEND } from "../support/cli.ts";
import { makeFolder, removeFolder, writeFiles } from "../support/temporary.ts";
import type { Cfengine } from "./cfengine.ts";
import { race, type Contender } from "./measure.ts";
import { forCfengine, forTend, workloadOf } from "./workload.ts";

const ROUNDS = 7;
const SIZES = [
  { hosts: 3, resources: 100 },
  { hosts: 1, resources: 100 },
  { hosts: 1, resources: 1000 },
];

/** Runs a program with nothing of this shell's environment, which can slow Node's start. */
function run(program: string, args: string[], env: Record<string, string> = {}) {
  const cleared = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
  return ok(launch(program, args, { env: { ...cleared, PATH: process.env.PATH, ...env } }).ended);
}

export async function measureConverging(cfengine: Cfengine) {
  console.log(
    "\n| Hosts × resources | Command | First run, s | Nothing to do, s | Of CFEngine's time |",
  );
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
}

/** Times tend, CFEngine and the floor on the same work. With one host, tend runs without a daemon. */
async function compare(folder: string, cfengine: Cfengine, hostCount: number, resources: number) {
  const workload = workloadOf(resources);
  const hosts = Array.from({ length: hostCount }, (_, index) => `n${index + 1}`);
  const at = (...parts: string[]) => join(folder, ...parts);
  const onEveryHost = (start: (host: string) => Promise<unknown>) => () =>
    Promise.all(hosts.map(start));
  const tend = (...args: string[]) =>
    run(process.execPath, [TEND, ...args], { TEND_CONFIG: at("cluster", "config.yaml") });

  writeFiles(at("tend"), forTend(workload, "workload", at("by-tend")));
  writeFiles(at("cfengine"), forCfengine(workload, at("by-cfengine")));
  writeFiles(folder, { "workload.json": JSON.stringify(workload) });
  for (const host of hosts) {
    mkdirSync(at("work", host), { recursive: true, mode: 0o700 });
    symlinkSync(cfengine.programs, at("work", host, "bin"));
  }

  const byTend = (...args: string[]): Contender => ({
    name: `tend ${args.slice(0, args.includes("--local") ? 2 : 1).join(" ")}`,
    base: at("by-tend"),
    converge: () => tend(...args),
  });
  const peers: Contender[] = [
    {
      name: "CFEngine",
      base: at("by-cfengine"),
      converge: onEveryHost((host) =>
        run(join(cfengine.programs, "cf-agent"), ["-K", "-f", at("cfengine", "promises.cf")], {
          ...cfengine.env,
          HOST_NAME: host,
          CFENGINE_TEST_OVERRIDE_WORKDIR: at("work", host),
        }),
      ),
    },
    {
      name: "floor",
      base: at("by-floor"),
      converge: onEveryHost((host) =>
        run(process.execPath, [
          join(ROOT, "test/bench/floor.mjs"),
          at("workload.json"),
          at("by-floor"),
          host,
        ]),
      ),
    },
  ];

  if (hostCount === 1) {
    const local = ["--local", "-f", at("tend"), "--state-dir", at("state"), "--var", "host=n1"];
    return race([byTend("apply", ...local), ...peers], hosts, ROUNDS);
  }
  try {
    await tend("dev", "up", "--store", "etcd", "--nodes", `${hostCount}`, "--dir", at("cluster"));
    const inCluster = [byTend("apply", "-f", at("tend")), byTend("run", "workload")];
    return await race([...inCluster, ...peers], hosts, ROUNDS);
  } finally {
    await tend("dev", "down", "--dir", at("cluster"));
  }
}
