import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { splitHostPort } from "../../apis/address.ts";
import { ok } from "../support/cli.ts";
import { useCluster } from "../support/cluster.ts";
import { Workshop } from "../support/functions.ts";
import { manifest } from "../support/manifests.ts";
import { ask, HOST, Load } from "../support/services.ts";
import { temporaryFolder } from "../support/temporary.ts";

const POOLS = 6;
const cluster = useCluster("--store", "embedded");
const shop = new Workshop(cluster);
const times = <Item>(count: number, make: (index: number) => Item) =>
  Array.from({ length: count }, (_, index) => make(index));

beforeAll(() => shop.open());

test("200 first requests at once all succeed, on one instance from the pool, which is refilled", async () => {
  await shop.deploy("first", { scale: { max: 1 } });
  await expect.poll(() => shop.processes()).toHaveLength(POOLS);
  const pooled = shop.processes();

  const answers = await Promise.all(
    times(200, (it) => ask(shop.door(`n${(it % 3) + 1}`), "/first")),
  );
  const [{ pid }] = answers as [(typeof answers)[number]];
  expect(answers).toMatchObject(times(200, () => ({ status: 200, pid })));
  expect(pooled).toContain(pid);
  await expect.poll(() => shop.processes()).toHaveLength(POOLS + 1);
});

test("a burst scales out across nodes, and back to zero", async () => {
  await shop.deploy("burst", { concurrency: 2, scale: { max: 3, idle: "2s" } });
  const load = new Load(
    times(6, () => shop.door("n1")),
    "/burst?take=100",
  );
  await expect.poll(() => shop.layout("burst")).toBe("1@n1 1@n2 1@n3");
  expect((await cluster.tend(["describe", "function", "burst"])).stdout).toMatch(
    /scaling:\n +size: 3\n +reason: \d+ requests at once/,
  );
  const { pid } = await shop.call("/burst");
  expect((await load.stop()).failures).toEqual([]);

  await expect
    .poll(() => shop.state("burst"))
    .toMatchObject({
      instances: [],
      restingOn: [expect.any(String)],
      scaling: { size: 0, reason: "no request for 2s" },
    });
  await expect.poll(() => shop.processes()).toHaveLength(POOLS);
  const again = await shop.call("/burst");
  expect(again.status).toBe(200);
  expect(again.pid).not.toBe(pid);
});

test("a Service follows its requests a second", async () => {
  await shop.versions("shop", { 1: {} });
  shop.removeLater("shop");
  await ok(shop.serve("shop", { scale: { min: 1, max: 2, rate: 5, idle: "1s" } }));
  const load = new Load([shop.door("n1")], "/shop");
  await expect.poll(() => shop.layout("shop")).toMatch(/^1@n\d 1@n\d$/);
  expect((await load.stop()).failures).toEqual([]);
  await expect.poll(() => shop.layout("shop")).toMatch(/^1@n\d$/);
});

test("a throw is 500, a timeout 504, and a loop, a crash or a hog costs only that instance", async () => {
  const secret = { target: { all: true }, values: { password: "correct-horse-battery" } };
  await cluster.apply(manifest("Secret", "db", secret));
  const env = { PASSWORD: { secret: "db", key: "password" } };
  await Promise.all([
    shop.deploy("good"),
    shop.deploy("bad", { env, timeout: "2s", memory: "64Mi" }),
  ]);
  const neighbour = new Load([shop.door("n2")], "/good", ["GET"]);
  const pidNow = async () => {
    const answer = await shop.call("/bad");
    expect(answer.status).toBe(200);
    return answer.pid;
  };

  let pid = await pidNow();
  expect(await shop.call("/bad?throw")).toEqual({
    status: 500,
    text: expect.not.stringContaining("bug"),
  });
  expect((await shop.call("/bad?take=9000")).status).toBe(504);
  expect(await pidNow()).toBe(pid);
  expect((await cluster.tend(["function", "logs", "bad"])).stdout).toContain("a bug with [secret]");

  for (const [vice, status] of Object.entries({ loop: 504, exit: 502, hog: 502 })) {
    expect(await shop.call(`/bad?${vice}`), vice).toMatchObject({ status });
    const before = pid;
    expect((pid = await pidNow())).not.toBe(before);
    await expect.poll(() => existsSync(`/proc/${before}`)).toBe(false);
  }
  expect(await shop.events("bad")).toContain("instance/failed");
  expect((await neighbour.stop()).failures).toEqual([]);
});

test("a full queue is 429, and bodies stream both ways", async () => {
  await shop.deploy("narrow", { concurrency: 1, queue: 2, scale: { max: 1 } });
  const latch = join(temporaryFolder(), "go");
  const calls = times(4, () => shop.call(`/narrow?until=${latch}`));
  expect((await Promise.race(calls)).status).toBe(429);
  writeFileSync(latch, "");
  expect((await Promise.all(calls)).map(({ status }) => status).sort()).toEqual([
    200, 200, 200, 429,
  ]);

  const target = { ...splitHostPort(shop.door("n2")), path: "/narrow?echo", method: "POST" };
  const sent = request({ ...target, headers: { host: HOST } });
  sent.write("first");
  const [response] = await once(sent, "response");
  expect(String(await once(response, "data"))).toBe("first");
  sent.end("second");
  expect(String(await once(response, "data"))).toBe("second");
});

test("its router and its node can be killed, and leave no process behind", async () => {
  await cluster.apply(manifest("Zone", "third", { target: { nodes: ["n3"] } }));
  await shop.deploy("phoenix", { placement: { zone: "third" } });
  const { pid } = await ask(shop.door("n3"), "/phoenix");
  process.kill(cluster.pid("n3"), "SIGKILL");
  await cluster.dev("kill", "n3");
  await cluster.dev("start", "n3");

  const status = async () =>
    (await ask(shop.door("n3"), "/phoenix").catch(() => undefined))?.status;
  await expect.poll(status).toBe(200);
  await expect.poll(() => existsSync(`/proc/${pid}`)).toBe(false);
  await expect.poll(() => shop.processes()).toHaveLength(POOLS + 1);
});

test("idle Functions have no process", async () => {
  const names = times(60, (index) => `idle-${index}`);
  await shop.store(names);
  const resting = async () => {
    const { items } = await cluster.api.list({ kind: "Function" });
    return items.filter(({ status }) => status?.has("restingOn")).length;
  };
  await expect.poll(resting).toBe(names.length);
  await expect.poll(() => shop.processes()).toHaveLength(POOLS);
  await expect.poll(async () => (await shop.call("/idle-59")).status).toBe(200);
});
