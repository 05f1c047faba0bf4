// A Function's cold start beside a fresh Node process, its warm call, and what idle ones cost.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { Agent } from "node:http";
import { join } from "node:path";
import { pause } from "../../apis/waiting.ts";
import { Workshop } from "../support/functions.ts";
import { ask } from "../support/services.ts";
import { median } from "./measure.ts";
import { timeUntil, withCluster } from "./services-support.ts";

const [IDLE, COLD_STARTS, WARM_CALLS, POOL] = [1000, 41, 5000, 2];
const IDLE_FOR_MS = 20_000;
const CODE = 'export default (request) => new Response("Hello from " + request.url);\n';
/** The least that serves the same function. It prints its port. */
const SERVER = `
import { createServer } from "node:http";
import handle from "./f.mjs";
const server = createServer(async ({ url, method, headers }, response) => {
  response.end(await (await handle(new Request("http://a" + url, { method, headers }))).text());
}).listen(0, "127.0.0.1", () => console.log(server.address().port));
`;

async function timeOf(work: () => Promise<{ status: number }>) {
  const startedAt = performance.now();
  const { status } = await work();
  if (status !== 200) throw new Error(`it answered ${status}`);
  return performance.now() - startedAt;
}

async function startFresh(folder: string) {
  const env = { PATH: process.env.PATH };
  const child = spawn("node", ["server.mjs"], { cwd: folder, env });
  const [port] = await once(child.stdout, "data");
  return ask(`127.0.0.1:${Number(port)}`, "/").finally(() => child.kill());
}

function usageOf(pid: number) {
  const [user = 0, system = 0] = readFileSync(`/proc/${pid}/stat`, "utf8")
    .split(" ")
    .slice(13, 15)
    .map(Number);
  const [, kib] = /VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8")) ?? [];
  return { cpuMs: 10 * (user + system), mib: Math.round(Number(kib) / 1024) };
}

function row(what: string, times: number[]) {
  const sorted = times.toSorted((a, b) => a - b);
  const figures = [median(times), sorted[Math.floor(0.9 * times.length)]!];
  console.log(
    `| ${what} | ${figures.map((ms) => `${ms.toFixed(ms < 10 ? 2 : 0)} ms`).join(" | ")} |`,
  );
}

await withCluster(["--nodes", "1", "--store", "embedded"], async (cluster) => {
  const shop = new Workshop(cluster);
  await shop.openDomain();
  const names = Array.from({ length: IDLE }, (_, index) => `f${index}`);
  const appliedAt = performance.now();
  await shop.store(names, {}, CODE);
  const areResting = async () => {
    await pause(1000);
    const { items } = await cluster.api.list({ kind: "Function" });
    return items.filter(({ status }) => status?.has("restingOn")).length === IDLE;
  };
  const readyMs = await timeUntil(areResting, appliedAt);
  await pause(5000);
  const before = usageOf(cluster.pid("n1"));
  await pause(IDLE_FOR_MS);
  const { cpuMs, mib } = usageOf(cluster.pid("n1"));
  const share = ((100 * (cpuMs - before.cpuMs)) / IDLE_FOR_MS).toFixed(1);
  console.log(`${IDLE} Functions were ready in ${(readyMs / 1000).toFixed(1)} s.`);
  console.log(
    `Idle: ${shop.processes().length - POOL} processes besides the pool; the daemon has ${mib} MiB, and takes ${share}% of a core.`,
  );

  writeFileSync(join(cluster.folder, "f.mjs"), CODE);
  writeFileSync(join(cluster.folder, "server.mjs"), SERVER);
  const [door, agent] = [shop.door("n1"), new Agent({ keepAlive: true })];
  const [cold, fresh, warm]: [number[], number[], number[]] = [[], [], []];
  for (const name of names.slice(0, COLD_STARTS)) {
    cold.push(await timeOf(() => ask(door, `/${name}`, { agent })));
    // Neither should run beside the refilling of the pool.
    await pause(600);
    fresh.push(await timeOf(() => startFresh(cluster.folder)));
    await pause(100);
  }
  for (let count = 0; count < WARM_CALLS; count++) {
    warm.push(await timeOf(() => ask(door, `/f${COLD_STARTS - 1}`, { agent })));
  }
  agent.destroy();
  console.log("\n| What | Median | 90th percentile |\n| --- | --- | --- |");
  row("A cold start from the pool", cold);
  row("A fresh Node process", fresh);
  row("A warm call", warm);
});
