// What an ingress costs, and how soon a Service recovers, as Markdown tables.
import { splitHostPort } from "../../apis/address.ts";
import { ok } from "../support/cli.ts";
import type { TestCluster } from "../support/cluster.ts";
import { manifest } from "../support/manifests.ts";
import { addressesOf, ask, HOST, Shop } from "../support/services.ts";
import { ingressTable, measureIngress } from "./ingress.ts";
import { median } from "./measure.ts";
import { timeUntil, withCluster } from "./services-support.ts";

const ROUNDS = 5;
const BACK_END = `require("http").createServer((_, response) => response.end("ok")).listen(process.env.PORT, process.env.HOST)`;

async function measureSpeed(cluster: TestCluster) {
  const shop = new Shop(cluster);
  const component = { service: "bare", version: "1", command: ["node", "-e", BACK_END] };
  await shop.openDomain();
  await cluster.apply(manifest("Component", "bare", component));
  await ok(shop.serve("bare", {}));
  const [{ address }] = (await shop.status("bare")).instances as [{ address: string }];
  const [ingress, backEnd] = [splitHostPort(shop.door("n1"))!, splitHostPort(address)!];
  console.log(ingressTable(await measureIngress({ ingress, backEnd, host: HOST, path: "/bare" })));
}

/** Each node is a Zone, and the one that is killed is a control peer too. */
async function measureRecovery(cluster: TestCluster) {
  const shop = new Shop(cluster);
  const zones = ["n1", "n2", "n3"].map((it) => manifest("Zone", it, { target: { nodes: [it] } }));
  await shop.open(...zones);
  await shop.versions("web", { 1: {}, 2: {} });
  const times: Record<string, number[]> = {};
  const note = (what: string, ms: number) => (times[what] ??= []).push(ms);

  for (let round = 0; round < ROUNDS; round++) {
    await ok(shop.serve("web", { traffic: { 1: 100 }, scale: { min: 3 } }));
    note(
      "`tend deploy` of three instances",
      (await ok(cluster.tend(["deploy", "web@2"]))).elapsedMs,
    );
    const victim = await cluster.leader();
    const witness = victim === "n1" ? "n2" : "n1";
    const inDns = () => addressesOf(shop.door(witness, "dns"), HOST);
    const isWhole = async () => {
      const layout = await shop.layout("web");
      return !layout.includes(victim) && layout.match(/2@n\d( |$)/g)?.length === 3;
    };
    const killedAt = performance.now();
    process.kill(-cluster.pid(victim), "SIGKILL");
    const [answer, dns, capacity] = await Promise.all([
      timeUntil(async () => (await ask(shop.door(witness), "/web")).status === 200, killedAt),
      timeUntil(async () => (await inDns()).length === 2, killedAt),
      timeUntil(isWhole, killedAt),
    ]);
    if (answer > 1000) throw new Error("requests did not fail over");
    note("Its Zone leaves DNS, after the leader is killed", dns);
    note("Its instance is replaced and ready", capacity);
    await cluster.dev("start", victim);
    await ok(cluster.tend(["delete", "service", "web"]));
  }
  const seconds = (ms: number) => `${(ms / 1000).toFixed(1)} s`;
  console.log("\n| What | Median | Slowest |\n| --- | --- | --- |");
  for (const [what, all] of Object.entries(times)) {
    console.log(`| ${what} | ${seconds(median(all))} | ${seconds(Math.max(...all))} |`);
  }
}

if (process.argv[2] !== "recovery")
  await withCluster(["--nodes", "1", "--store", "embedded"], measureSpeed);
if (process.argv[2] !== "speed") await withCluster([], measureRecovery);
