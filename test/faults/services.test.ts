// n1 and n2 are the Zone fra, and n3 is hel.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { ok, ROOT } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { Workshop } from "../support/functions.ts";
import { addressesOf, ask, Load } from "../support/services.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster();
const shop = new Workshop(cluster);
const pidAt = async (node: string, path: string) => (await ask(shop.door(node), path)).pid;

beforeAll(async () => {
  await shop.open();
  await ok(cluster.tend(["apply", "-f", join(ROOT, "examples", "two-zones", "zones.yaml")]));
});

test("a work node's daemon restarts under load, with the only instance, and nothing fails", async () => {
  await shop.versions("lone", { 1: {} });
  shop.removeLater("lone");
  await ok(shop.serve("lone", { placement: { zone: "hel" } }));
  const pid = await pidAt("n1", "/lone");
  const load = new Load([shop.door("n1"), shop.door("n2")], "/lone");
  await expect.poll(() => load.count).toBeGreaterThan(20);

  const daemon = cluster.pid("n3");
  process.kill(daemon, "SIGTERM");
  await expect.poll(() => cluster.logText("n3")).toContain('"stopped"');
  await cluster.dev("kill", "n3");
  await cluster.dev("start", "n3");
  const { count } = load;
  await expect.poll(() => load.count).toBeGreaterThan(count + 20);

  expect((await load.stop()).failures).toEqual([]);
  expect(await pidAt("n1", "/lone")).toBe(pid);
  expect((await shop.status("lone")).instances).toMatchObject([{ number: 1, restarts: 0 }]);
});

test("when a Zone's node is killed, GETs fail over, DNS drops it, and capacity comes back", async () => {
  await shop.versions("pair", { 1: {} });
  shop.removeLater("pair");
  await ok(shop.serve("pair", { placement: { region: "eu" }, scale: { min: 2 } }));
  await shop.deploy("idle", { placement: { zone: "hel" } });
  const inDns = () => addressesOf(shop.door("n1", "dns"), "eu.multi.example.net");
  await expect.poll(inDns).toEqual(["203.0.113.3"]);
  const orphan = await pidAt("n3", "/pair");
  // With the other away, the load is on the instance that is about to be lost.
  const { address } = (await shop.status("pair")).instances.find(({ zone }) => zone === "fra")!;
  await ask(address, "/?fail=ready");
  await expect.poll(() => pidAt("n1", "/pair")).toBe(orphan);
  const load = new Load([shop.door("n1"), shop.door("n2")], "/pair", ["GET", "GET"]);
  await ask(address, "/?heal=ready");
  await expect.poll(() => shop.layout("pair")).not.toContain("?");

  await cluster.dev("kill", "n3");
  const killedAt = performance.now();
  await expect.poll(inDns).toEqual(["203.0.113.1", "203.0.113.2"]);
  const dnsMs = performance.now() - killedAt;
  await expect.poll(() => shop.layout("pair").catch(String)).toBe("1@n1 1@n2");
  const capacityMs = performance.now() - killedAt;
  expect(dnsMs).toBeLessThan(10_000);
  expect(capacityMs).toBeLessThan(15_000);
  expect((await load.stop()).failures).toEqual([]);
  expect(await shop.events("pair")).toContain("instance/lost");
  // Its only build and its only copy were on that peer.
  await shop.deploy("idle", { placement: { zone: "fra" } });
  expect((await shop.call("/idle")).status).toBe(200);
  expect((await shop.state("idle")).build?.node).toBe("n3");

  await cluster.dev("start", "n3");
  await expect.poll(() => existsSync(`/proc/${orphan}`)).toBe(false);
});

test("a deploy goes on when the leader is killed", async () => {
  const latch = join(temporaryFolder(), "go");
  await shop.versions("onward", { 1: {}, 2: { env: { LATCH: latch } } });
  await ok(shop.serve("onward", { traffic: { 1: 100 }, scale: { min: 2 } }));
  const leader = await cluster.leader();
  const door = shop.door(leader === "n1" ? "n2" : "n1");
  const load = new Load([door], "/onward", ["GET", "GET"]);
  const deploy = cluster.launch(["deploy", "onward@2"]);
  await expect.poll(() => shop.layout("onward")).toMatch(/2@n\d\?/);

  await cluster.dev("kill", leader);
  writeFileSync(latch, "");
  await ok(deploy.ended);
  expect((await ask(door, "/onward")).version).toBe("2");
  expect((await load.stop()).failures).toEqual([]);

  const { pid } = await ask(door, "/onward");
  await cluster.dev("down");
  expect(existsSync(`/proc/${pid}/cwd`)).toBe(false);
});
