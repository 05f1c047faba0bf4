import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { killAt } from "../support/killing.ts";
import { documents, manifest, object } from "../support/manifests.ts";

const NODES = ["n1", "n2", "n3"];
const COUNT = 2000;
const cluster = useCluster();

function manyVariables(round: string) {
  const variables = Array.from({ length: COUNT }, (_, index) =>
    manifest("Variable", { name: `${round}-${index}`, labels: { round } }, { values: { index } }),
  );
  return documents(...variables);
}

/** Counts the round's objects on each of these peers, again and again, until told to stop. */
function keepCounting(nodes: string[], round: string) {
  const counts = new Set<number>();
  let isStopped = false;
  const counting = nodes.map(async (node) => {
    const client = cluster.client([cluster.endpoint(node)]);
    const query = { kind: "Variable", selector: `round=${round}`, pageSize: 700 };
    while (!isStopped) counts.add((await client.list(query, { onStale() {} })).items.length);
  });
  return async () => {
    isStopped = true;
    await Promise.all(counting);
    return [...counts];
  };
}

test("a set whose leader is killed halfway through is finished by the next, and never seen in part", async () => {
  let resumedAt: number | undefined;
  // The kill can land after the last write, which proves less, so it is then tried again.
  for (let attempt = 1; attempt <= 4 && resumedAt === undefined; attempt++) {
    const round = `halfway-${attempt}`;
    const leader = await cluster.leader();
    const others = NODES.filter((node) => node !== leader);
    const { killed } = await killAt(
      cluster,
      leader,
      "state/head/",
      (head) => JSON.parse(head).done > 0,
    );
    const stopCounting = keepCounting(others, round);

    const { objects } = await cluster.apply(manyVariables(round));
    await killed;
    expect(objects.filter(({ action }) => action === "created")).toHaveLength(COUNT);
    expect((await stopCounting()).filter((count) => count !== 0 && count !== COUNT)).toEqual([]);

    await cluster.dev("start", leader);
    for (const node of NODES) {
      const flags = ["-l", `round=${round}`, "--endpoint", cluster.endpoint(node)];
      expect(await cluster.names("variables", ...flags)).toHaveLength(COUNT);
    }
    resumedAt = others.flatMap((node) => cluster.log(node)).find(({ done }) => done > 0)?.done;
  }
  expect(resumedAt).toBeGreaterThan(0);
  expect(resumedAt).toBeLessThan(COUNT);
}, 180_000);

test("a set whose peer is killed while it is staged takes effect whole or not at all", async () => {
  const leader = await cluster.leader();
  const { killed } = await killAt(cluster, leader, "blobs/", () => true);
  const flags = ["-f", "-", "--endpoint", cluster.endpoint(leader)];

  const cutOff = await cluster.tend(["apply", ...flags], { input: manyVariables("staged") });
  await killed;
  expect(cutOff.status).toBe(1);
  expect([0, COUNT]).toContain((await cluster.names("variables", "-l", "round=staged")).length);
  await cluster.dev("start", leader);
});

test("updates that race through different peers lose nothing", async () => {
  await cluster.api.create(object("Variable", "counter", { values: { count: 0 } }));
  const increment = async (node: string) => {
    const client = cluster.client([cluster.endpoint(node)]);
    for (let done = 0; done < 10;) {
      const counter = await client.get({ kind: "Variable", name: "counter" });
      const values = counter.spec.get("values") as Map<string, bigint>;
      values.set("count", values.get("count")! + 1n);
      await client.update(counter).then(
        () => done++,
        (error) => expect(error.code).toBe("Conflict"),
      );
    }
  };
  await Promise.all(NODES.map(increment));

  const { metadata, spec } = await cluster.json(["get", "variable", "counter"]);
  expect(spec.values.count).toBe(30);
  expect(metadata.generation).toBe(31);
});

test("a peer that was away past a compaction catches up", async () => {
  const leader = await cluster.leader();
  const away = NODES.find((node) => node !== leader)!;
  const present = ["--endpoint", cluster.endpoint(leader)];
  await cluster.apply(manifest("Config", "default", { store: { compactEvery: "1s" } }));
  await cluster.apply(manifest("Variable", "doomed"));
  const { resourceVersion } = await cluster.api.list({ kind: "Config" });
  await cluster.dev("freeze", away);

  await cluster.tend(["delete", "variable", "doomed", ...present]);
  await cluster.apply(manifest("Variable", "fresh"), ...present);
  const store = cluster.store(leader);
  const oldRevision = Number(resourceVersion.split("-")[1]);
  const replay = async () => {
    for await (const batch of store.watch("state/", oldRevision, AbortSignal.timeout(5000)))
      return batch;
  };
  await expect.poll(() => replay().catch((error) => error.code)).toBe("Expired");
  await cluster.dev("thaw", away);

  const client = cluster.client([cluster.endpoint(away)]);
  const names = async () => (await client.list({ kind: "Variable", selector: "!round" })).items;
  await expect
    .poll(async () => (await names()).map(({ metadata }) => metadata.name))
    .toEqual(["counter", "fresh"]);
});
