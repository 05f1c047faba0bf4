import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { LEADER_KEY } from "../../daemon/state/records.ts";
import type { TestCluster } from "../support/cluster.ts";
import { object } from "../support/manifests.ts";
import { freshCluster } from "./support.ts";

async function votersOf(cluster: TestCluster) {
  const { store } = await cluster.json(["status"]);
  return store.members.map(({ name, isLearner }) => name + (isLearner ? " (learner)" : ""));
}

const hasKeys = (cluster: TestCluster, node: string) =>
  ["pki/root.key", "pki/keyring", "pki/store.pem", "etcd"].some((file) =>
    existsSync(cluster.home(node).path(file)),
  );

async function refusal(cluster: TestCluster, ...args: string[]) {
  const { status, stderr } = await cluster.tend(["node", ...args]);
  expect(status, stderr).toBe(2);
  return stderr;
}

test(
  "voters are replaced, dead or alive, with no write lost and no daemon restarted",
  { timeout: 180_000 },
  async () => {
    const cluster = await freshCluster("--nodes", "5");
    const pids = () => ["n1", "n2", "n4", "n5"].map((node) => cluster.pid(node));
    const before = pids();
    const acknowledged: string[] = [];
    const write = async () => {
      const name = `v${acknowledged.length}`;
      await cluster.client().create(object("Variable", name, { values: {} }));
      acknowledged.push(name);
    };
    await write();

    await cluster.dev("kill", "n3");
    expect(await refusal(cluster, "demote", "n2")).toContain("quorum would be lost");
    expect(await refusal(cluster, "remove", "n2")).toContain("quorum would be lost");
    expect(await refusal(cluster, "promote", "n4")).toContain("tend node replace n3 n4");
    expect(await refusal(cluster, "replace", "n3", "n9")).toContain('there is no Node "n9"');
    expect((await cluster.tend(["delete", "node", "n3"])).stderr).toContain("tend node remove n3");
    expect(await votersOf(cluster)).toEqual(["n1", "n2", "n3"]);

    expect(await cluster.json(["node", "replace", "n3", "n4"])).toEqual({
      controlPeers: ["n1", "n2", "n4"],
    });
    await write();
    // The peer that is asked is the one that leaves.
    expect(await cluster.json(["node", "replace", "n1", "n5"])).toEqual({
      controlPeers: ["n2", "n4", "n5"],
    });
    await write();
    expect(await votersOf(cluster)).toEqual(["n2", "n4", "n5"]);
    await expect.poll(() => hasKeys(cluster, "n1")).toBe(false);
    expect(pids()).toEqual(before);

    // The dead one comes back as a worker, and gives up the keys.
    const starting = cluster.dev("start", "n3");
    await expect.poll(() => hasKeys(cluster, "n3")).toBe(false);
    await starting;
    await cluster.dev("kill", "n2");
    await expect
      .poll(() => cluster.tend(["get", "variables"]), { timeout: 30_000 })
      .toMatchObject({ status: 0, stderr: "" });
    expect(await cluster.names("variables")).toEqual(acknowledged);
    for (const node of ["n1", "n3"]) await cluster.settle(node);

    // The dev cluster knows its store, though its first node has none.
    expect((await cluster.dev("up")).stdout).toContain("ready, on etcd.");
  },
);

test(
  "a cluster shrinks to one peer and no further, and a former voter can be one again",
  { timeout: 120_000 },
  async () => {
    const cluster = await freshCluster();
    expect((await cluster.tend(["node", "demote", "n3"])).stdout).toContain(
      "make their number odd",
    );
    await cluster.json(["node", "demote", "n3"]);
    expect(await cluster.json(["node", "remove", "n2"])).toMatchObject({ keepsKeys: false });
    expect(cluster.home("n2").isControl).toBe(false);
    await expect.poll(() => hasKeys(cluster, "n2")).toBe(false);
    expect(await refusal(cluster, "demote", "n1")).toContain("no control peer would be left");
    expect([await votersOf(cluster), await cluster.names("nodes")]).toEqual([["n1"], ["n1", "n3"]]);

    await cluster.json(["node", "promote", "n3"]);
    expect(await votersOf(cluster)).toEqual(["n1", "n3"]);
    await cluster.settle("n3");
  },
);

test("a control peer that is removed before it hears of its demotion never leads", async () => {
  const cluster = await freshCluster();
  await cluster.dev("freeze", "n2");
  await expect.poll(() => cluster.health("n2")).toBe("dead");
  expect(await cluster.json(["node", "remove", "n2"])).toMatchObject({ keepsKeys: true });

  // Their etcd members run on, so the election is open to n2 alone.
  const signalRivals = (signal: string) =>
    ["n1", "n3"].forEach((node) => process.kill(cluster.pid(node), signal));
  signalRivals("SIGSTOP");
  onTestFinished(() => signalRivals("SIGCONT"));
  const store = cluster.store("n1");
  await expect.poll(() => store.get(LEADER_KEY)).toBeUndefined();
  await cluster.dev("thaw", "n2");
  await expect.poll(() => cluster.logText("n2")).toContain("no longer a control peer");
  await expect.poll(() => store.get(LEADER_KEY)).toBeUndefined();

  signalRivals("SIGCONT");
  await cluster.settle("n3");
});

test("a promotion waits for a node that is still stopping its former member", async () => {
  const cluster = await freshCluster("--nodes", "3");
  // A frozen etcd holds its ports until the daemon runs out of patience with it.
  process.kill(Number(readFileSync(cluster.home("n3").path("etcd.pid"), "utf8")), "SIGSTOP");
  await cluster.json(["node", "demote", "n3"]);
  await cluster.json(["node", "promote", "n3"]);
  expect(await votersOf(cluster)).toEqual(["n1", "n2", "n3"]);
});
