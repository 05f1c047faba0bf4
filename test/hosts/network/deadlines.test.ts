// How soon the rules of every node stop leading to what has died.
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ok, ROOT } from "../../support/cli.ts";
import { useIsolatedCluster } from "../support/cluster.ts";
import { leadsTo, Workshop } from "./support.ts";

const NODES = ["n1", "n2", "n3"];

const cluster = useIsolatedCluster();
const shop = new Workshop(cluster);
const addresses = new Map<string, string>();

beforeAll(async () => {
  await ok(cluster.tend(["apply", "-f", join(ROOT, "examples", "network")]));
  await Promise.all(
    NODES.map(async (node, number) => {
      await shop.prepare(node);
      await shop.start(node, `on-${node}`);
      addresses.set(node, (await shop.deploy(`on-${node}`, "web", number)).nsAddress);
    }),
  );
});

/** For each node, the milliseconds from the time that `kill` gives until it has dropped the workload. */
async function timeRemovals(workload: string, nodes: string[], kill: () => Promise<number>) {
  await expect.poll(() => shop.leadingTo(workload, nodes)).toEqual(nodes);
  const script = `echo watching
    for _ in $(seq 1000); do ${leadsTo(workload)} || exec date +%s%3N; sleep 0.02; done; exit 1`;
  const watches = nodes.map((node) => shop.launch(node, script));
  for (const { output } of watches) await expect.poll(() => output.stdout).toBe("watching\n");

  const killedAt = await kill();
  const endings = await Promise.all(watches.map(({ ended }) => ok(ended)));
  return endings.map(({ stdout }) => Number(stdout.split("\n")[1]) - killedAt);
}

function expectWithin(limitMs: number, times: number[]) {
  const measured = `the nodes took ${times.join(", ")} ms`;
  expect(Math.min(...times), measured).toBeGreaterThanOrEqual(0);
  expect(Math.max(...times), measured).toBeLessThan(limitMs);
}

test("a dead instance leaves every rotation within a second", async () => {
  // The clock is read in the host, as entering it can take longer than what is measured.
  const script = `date +%s%3N; kill -9 ${shop.pidOf("on-n1")}`;
  const kill = async () => Number(await cluster.host("n1").sh(script));
  expectWithin(1000, await timeRemovals(addresses.get("n1")!, NODES, kill));
});

test("a dead node's instances leave every rotation within ten seconds", async () => {
  const kill = async () => {
    const killedAt = Date.now();
    await cluster.dev("kill", "n3");
    return killedAt;
  };
  expectWithin(10_000, await timeRemovals(addresses.get("n3")!, ["n1", "n2"], kill));
});
