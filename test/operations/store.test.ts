import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MiB } from "../../apis/limits.ts";
import { TestCluster as EtcdCluster } from "../daemon/store/etcd/test-cluster.ts";
import { ok } from "../support/cli.ts";
import { readIfAny } from "../support/cluster.ts";
import { book } from "../support/fleet.ts";
import { manifest, object } from "../support/manifests.ts";
import { Site } from "../support/site.ts";
import { writeFiles } from "../support/temporary.ts";
import { furnish, inventoryOf } from "./estate.ts";
import { codeOf, freshCluster } from "./support.ts";

test(
  "a cluster moves from store to store with all that it has, and a run under way goes on",
  { timeout: 180_000 },
  async () => {
    const site = await new Site().found(["--store", "embedded"]);
    const etcd = await EtcdCluster.start(1);
    onTestFinished(() => etcd.destroy());
    writeFiles(site.folder, { ...etcd.credentials });
    const outside = [
      `--etcd-endpoints=${etcd.members[0]!.options.clientUrl}`,
      "--etcd-ca=ca",
      "--etcd-cert=cert",
      "--etcd-key=key",
    ];
    await site.join("n2", "work");
    site.start("n2");
    await site.untilAlive("n1", "n2");
    const estate = await furnish(site, "n2");
    const { note, latch, open, who } = estate;
    const steps = [{ shell: note("began") }, { shell: latch("go") }, { shell: note("ended") }];
    const [{ name: slow }] = (
      await site.apply(book("slow", { target: { nodes: ["n2"] }, steps }), "--no-wait")
    ).runs;
    await expect.poll(() => who("began")).toEqual(["n2"]);
    const before = await inventoryOf(site);
    const migrate = (...flags: string[]) => ["store", "migrate", site.dataFlag("n1"), ...flags];
    expect((await site.tend(migrate())).stderr).toContain("another tend process is using");
    await site.stop("n1");

    // Killed while it copies, it leaves the old store in use.
    const interrupted = site.launch(migrate());
    await expect
      .poll(() => existsSync(join(site.folder, "n1", "etcd", "member")), { interval: 10 })
      .toBe(true);
    interrupted.child.kill("SIGKILL");
    await interrupted.ended;
    expect(site.home("n1").settings.store?.backend).toBe("embedded");

    for (const [backend, flags] of Object.entries({
      etcd: ["--to=etcd"],
      outside,
      embedded: ["--to=embedded"],
    })) {
      expect(await site.json(migrate(...flags))).toMatchObject({
        to: backend,
        blobs: expect.any(Number),
      });
      if (backend === "outside") continue;
      site.start("n1");
      await expect.poll(() => inventoryOf(site)).toEqual(before);
      await site.stop("n1");
    }
    await ok(site.tend(migrate()));
    site.start("n1");
    open("go");
    await site.untilAlive("n1", "n2");
    await ok(site.tend(["wait", slow]));
    await estate.expectWhole(site);
    await site.json(["emit", "poke"]);
    await expect.poll(() => who("triggered")).toEqual(["n2", "n2"]);
    for (const word of ["began", "ended", "converged"]) expect(who(word), word).toEqual(["n2"]);

    await site.json(["node", "promote", "n2"]);
    await site.stop("n1");
    expect((await site.tend(migrate("--to=embedded"))).stderr).toContain(
      "only a lone control peer",
    );
  },
);

test(
  "a store warns before its quota, mends itself when full, and gives its space back",
  { timeout: 120_000 },
  async () => {
    const site = await new Site().found([], { TEND_ETCD_QUOTA: "24Mi" });
    const client = site.client();
    const size = async () => (await client.status()).store!.sizeBytes;
    // Only history grows: this is one object, written again and again.
    const churn = () => {
      const objects = ["a", "b", "c", "d"].map((name) =>
        object("Variable", name, { values: { noise: randomBytes(30_000).toString("hex") } }),
      );
      return codeOf(client.apply({ objects }));
    };
    while ((await size()) < 20 * MiB) expect(await churn()).toBe("OK");
    const warnings = async () =>
      (await client.list({ kind: "Event", namespace: "system" })).items.filter(
        ({ spec }) => spec.get("type") === "store/filling",
      );
    await expect.poll(warnings).toHaveLength(1);
    expect((await site.tend(["doctor"])).stdout).toMatch(
      /warning +disk: the store has 2\d of its 24 MiB/,
    );

    await expect.poll(churn, { interval: 1 }).toBe("Environment");
    await expect.poll(churn, { timeout: 30_000 }).toBe("OK");
    expect(await size()).toBeLessThan(8 * MiB);

    while ((await size()) < 10 * MiB) await churn();
    await site.apply(manifest("Config", "default", { store: { compactEvery: "1s" } }));
    await expect.poll(size, { timeout: 40_000, interval: 500 }).toBeLessThan(5 * MiB);
    expect(site.logText("n1").match(/defragmented etcd/g)?.length).toBeGreaterThanOrEqual(2);
    expect(await site.converge("after", ["n1"])).toEqual(["n1"]);
  },
);

test("a control peer that is away past compaction lists afresh, and converges once", async () => {
  const cluster = await freshCluster();
  const path = join(cluster.folder, "value.{{ node.name }}");
  const valueOn = (node: string) => readIfAny(join(cluster.folder, `value.${node}`));
  const others = cluster.client(["n1", "n2"].map((node) => cluster.endpoint(node)));
  const set = (value: number) =>
    others.apply({ objects: [object("Variable", "v", { values: { value } })] });
  await set(0);
  await cluster.apply(manifest("Config", "default", { store: { compactEvery: "1s" } }));
  await cluster.apply(book("echo", { steps: [{ shell: `echo {{ value }} >> ${path}` }] }));
  const store = cluster.store("n1");
  const { revision } = await store.list("state/clock");

  await cluster.dev("freeze", "n3");
  await expect.poll(() => cluster.health("n3", others), { timeout: 30_000 }).toBe("dead");
  await set(1);
  await set(2);
  const watchFromThen = () =>
    codeOf(
      store.watch("state/", revision, AbortSignal.timeout(5000))[Symbol.asyncIterator]().next(),
    );
  await expect.poll(watchFromThen, { interval: 500 }).toBe("Expired");
  await cluster.dev("thaw", "n3");

  await expect.poll(() => valueOn("n3"), { timeout: 30_000 }).toBe("0\n2\n");
  const asked = ["get", "variable", "v", "--endpoint", cluster.endpoint("n3")];
  expect((await cluster.json(asked)).spec.values).toEqual({ value: 2 });
  await cluster.settle("n3");
  expect(valueOn("n3")).toBe("0\n2\n");
});
