// What a work-only node takes when fresh, during BENCH_MINUTES of runs, and when idle again.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { generatedName, referenceTo } from "../../apis/object.ts";
import { pause } from "../../apis/waiting.ts";
import { ok, TEND, tend, TEND_ENVIRONMENT } from "../support/cli.ts";
import { object } from "../support/manifests.ts";
import { writeFiles } from "../support/temporary.ts";
import { withCluster, type Bench } from "./cluster.ts";
import { median } from "./measure.ts";
import { mebibytes, processorMs } from "./usage.ts";
import { forTend, workloadOf } from "./workload.ts";

const MINUTES = Number(process.env.BENCH_MINUTES ?? 30);
const PERIODS = 6;
const RUN_EVERY_MS = 5000;
const SETTLE_MS = 30_000;
const WATCH_MS = 30_000;
/** The thread that does runs is ended after five minutes without one. */
const REST_MS = 310_000;
const NODE = "worker";

export function measureIdle() {
  return withCluster(1, async (bench) => {
    const { token } = await bench.client.invite({ roles: ["work"] });
    const home = ["--data-dir", join(bench.folder, NODE)];
    await ok(tend(["join", token, "--name", NODE, "--address", "127.0.0.2", ...home]));
    const env = { ...process.env, ...TEND_ENVIRONMENT };
    const daemon = spawn(process.execPath, [TEND, "daemon", ...home], {
      env,
      stdio: "ignore",
      detached: true,
    });
    const ended = once(daemon, "exit");
    const stop = () => daemon.kill();
    process.once("SIGINT", stop);
    try {
      await measure(bench, daemon.pid!);
    } finally {
      process.off("SIGINT", stop);
      stop();
      await ended;
    }
  });
}

async function measure(bench: Bench, pid: number) {
  /** Does the work again and again for so long, and looks at the memory after each time. */
  const watch = async (name: string, forMs: number, work: () => Promise<unknown>) => {
    const [startMs, usedMs] = [performance.now(), processorMs(pid)];
    const samples = [];
    while (performance.now() - startMs < forMs) {
      await Promise.all([work(), pause(RUN_EVERY_MS)]);
      samples.push(mebibytes(pid));
    }
    const share = (100 * (processorMs(pid) - usedMs)) / (performance.now() - startMs);
    const sizes = [samples.map((it) => it.resident), samples.map((it) => it.own)].map(median);
    const cells = sizes.map((it) => it.toFixed(0)).join(" | ");
    console.log(`| ${name} | ${cells} | ${share.toFixed(2)} |`);
  };
  const nothing = () => Promise.resolve();

  console.log("\n| A work-only node | Resident, MiB | Not a file's, MiB | Of a core, % |");
  console.log("| --- | --- | --- | --- |");
  await pause(SETTLE_MS);
  await watch("Fresh and idle", WATCH_MS, nothing);
  const run = await prepare(bench);
  for (let period = 1; period <= PERIODS; period++) {
    const minute = Number(((period * MINUTES) / PERIODS).toFixed(1));
    await watch(`Runs, up to minute ${minute}`, (MINUTES * 60_000) / PERIODS, run);
  }
  await pause(REST_MS);
  await watch("Idle again, watching 100 resources", WATCH_MS, nothing);
}

/** Returns what does the next run: one with nothing to do, two that rewrite 60 files, or a command. */
async function prepare({ folder, config, client }: Bench) {
  const target = { nodes: [NODE] };
  const files = forTend(workloadOf(100), "workload", join(folder, "hosts"));
  const site = files["site.yaml"].replace("{all: true}", JSON.stringify(target));
  writeFiles(join(folder, "site"), { ...files, "site.yaml": site });
  mkdirSync(join(folder, "hosts", NODE), { recursive: true });
  await ok(tend(["apply", "-f", join(folder, "site")], { env: { TEND_CONFIG: config } }));

  let count = 0;
  return async () => {
    const taskBook = "workload";
    const turns = [
      { changes: false, spec: { taskBook } },
      { changes: true, spec: { taskBook, vars: { tier: `tier-${count}` } } },
      { changes: true, spec: { taskBook } },
      {
        changes: true,
        spec: { taskBook: "echo", target, steps: [{ command: { argv: ["echo", `${count}`] } }] },
      },
    ];
    const { changes, spec } = turns[count++ % turns.length]!;
    const run = await client.create(object("Run", generatedName("run"), spec));
    const report = await client.follow(referenceTo(run));
    const isAsMeant = report.nodes[NODE]!.changed > 0 === changes;
    if (report.status !== "succeeded" || !isAsMeant) throw new Error(JSON.stringify(report));
  };
}
