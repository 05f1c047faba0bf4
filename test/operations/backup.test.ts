import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { generateIdentity, identityToRecipient } from "age-encryption";
import { expect, test } from "vitest";
import { ok } from "../support/cli.ts";
import { effort } from "../support/effort.ts";
import type { TestCluster } from "../support/cluster.ts";
import { book } from "../support/fleet.ts";
import { Origin } from "../support/git.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";
import { furnish, inventoryOf } from "./estate.ts";
import { codeOf, freshCluster } from "./support.ts";

const reasonOf = async (cluster: TestCluster, kind: string, name: string) =>
  (await cluster.json(["get", kind, name])).status?.conditions[0].reason;

/** Under a pause nothing runs unasked, so the leader is known to have looked by a Run that was asked for. */
const letTheLeaderLook = (cluster: TestCluster, node: string) =>
  ok(cluster.tend(["exec", "--nodes", node, "--", "true"]));

test(
  "after lost quorum, an older backup repeats no command and starts nothing until it is resumed",
  { timeout: 180_000 },
  async () => {
    const cluster = await freshCluster("--nodes", "4");
    const estate = await furnish(cluster, "n4");
    const { note, latch, open, who } = estate;
    const origin = new Origin(temporaryFolder());
    const commit = (number: number) => {
      const steps = [{ shell: note("commit{{ commit }}") }];
      origin.commit({
        "a.yaml": manifest("Variable", "from-git", { values: { commit: number } }),
        "b.yaml": book("from-git", { target: { nodes: ["n4"] }, steps }),
      });
    };
    commit(1);
    await cluster.apply(
      documents(
        manifest("Repository", "infra", { url: origin.folder, every: "200ms" }),
        manifest("CronJob", "tick", {
          schedule: "* * * * * *",
          target: { nodes: ["n3"] },
          steps: [{ shell: note("tick") }],
        }),
      ),
    );
    await cluster.json(["sync", "infra"]);
    // At the backup n1 is done, n4 is in mid-run, and n2 has yet to start. All finish afterwards.
    const rollout = { batches: [1], order: ["n1", "n4"].map((node) => ({ nodes: [node] })) };
    const steps = [
      { shell: note("began") },
      { shell: latch("go"), when: "node.name == 'n4'" },
      { shell: note("ended") },
    ];
    const [{ name: midway }] = (
      await cluster.apply(
        book("deploy", { target: { nodes: ["n1", "n2", "n4"] }, rollout, steps }),
        "--no-wait",
      )
    ).runs;
    await expect.poll(() => who("began")).toEqual(["n1", "n4"]);
    const file = join(cluster.folder, "tend.backup");
    await cluster.json(["backup", file]);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    const { resourceVersion } = await cluster.api.list({ kind: "Variable" });
    open("go");
    await cluster.json(["wait", midway]);
    await cluster.apply(manifest("Variable", "later", { values: {} }));
    commit(2);
    await cluster.json(["sync", "infra"]);

    const restore = ["restore", file, "--as", "n1", "--data-dir", cluster.home("n1").folder];
    await cluster.dev("kill", "n1");
    await expect
      .poll(async () => (await cluster.tend(["status"])).stdout)
      .toMatch(/leader:? +n[23]/i);
    expect((await cluster.tend(restore)).stderr).toContain("the cluster is alive");
    // n3 runs on, and must not take the new store for its own.
    await cluster.dev("kill", "n2");
    expect((await cluster.tend(["restore", file])).stderr).toContain("--as NODE");
    const restored = await cluster.json(restore);
    const ticks = who("tick").length;
    expect(restored).toMatchObject({
      demoted: ["n2", "n3"],
      warnings: [expect.stringMatching(/"deploy" was due on n2, n4/)],
    });
    expect(restored.failedRuns).toContain(`default/${midway}`);
    await cluster.dev("start", "n1");
    await expect.poll(() => cluster.home("n3").isControl, { timeout: 30_000 }).toBe(false);
    const starting = cluster.dev("start", "n2");
    await expect.poll(() => cluster.home("n2").isControl, { timeout: 30_000 }).toBe(false);
    await starting;

    // n4 has run all along, and the old config still works.
    await expect.poll(() => cluster.health("n4")).toBe("alive");
    await cluster.json(["emit", "poke"]);
    for (const kind of ["cronjob tick", "trigger react"]) {
      await expect
        .poll(() => reasonOf(cluster, kind.split(" ")[0]!, kind.split(" ")[1]!))
        .toBe("Paused");
    }
    expect((await cluster.tend(["status"])).stdout).toContain("the whole cluster");
    await letTheLeaderLook(cluster, "n4");
    expect((await cluster.json(["get", "run", midway])).status).toMatchObject({
      phase: "failed",
      nodes: { succeeded: 1, failed: 2 },
    });
    expect((await cluster.json(["get", "variable", "from-git"])).spec.values).toEqual({
      commit: 1,
    });
    expect(await cluster.names("variables")).not.toContain("later");
    expect([who("tick").length, who("triggered")]).toEqual([ticks, ["n4"]]);
    expect(await codeOf(cluster.api.watch({ kind: "Variable", resourceVersion }).next())).toBe(
      "Expired",
    );
    expect((await ok(cluster.tend(["logs", estate.run]))).stdout).toContain("payload");

    renameSync(origin.folder, `${origin.folder}.away`);
    expect((await cluster.tend(["resume"])).stderr).toContain("The cluster stays paused");
    renameSync(`${origin.folder}.away`, origin.folder);
    expect(await cluster.json(["resume"])).toEqual({ wasPaused: true });
    await expect.poll(() => who("tick").length).toBeGreaterThan(ticks);
    expect((await cluster.json(["get", "variable", "from-git"])).spec.values).toEqual({
      commit: 2,
    });
    await cluster.json(["sync", "infra"]);
    commit(3);
    await cluster.json(["sync", "infra"]);
    expect([1, 2, 3].map((number) => who(`commit${number}`))).toEqual([["n4"], ["n4"], ["n4"]]);
    await cluster.json(["emit", "poke"]);
    await expect.poll(() => who("triggered")).toEqual(["n4", "n4"]);
    await estate.expectWhole(cluster);
    await cluster.json(["node", "promote", "n2"]);
    await cluster.settle("n2");
    for (const word of ["began", "ended"]) expect(who(word), word).toEqual(["n1", "n4", "n2"]);
    expect(who("converged")).toEqual(["n4"]);
  },
);

test("after total loss, an encrypted backup rebuilds the cluster in an empty folder", async () => {
  const cluster = await freshCluster("--nodes", "1");
  const estate = await furnish(cluster, "n1");
  const before = await inventoryOf(cluster);
  const [identity, other] = [await generateIdentity(), await generateIdentity()];
  const folder = temporaryFolder({ key: `\ufeff# created today\r\n${identity}\r\n`, other });
  const file = join(folder, "tend.age");
  expect((await cluster.tend(["backup", file, "--to", "age1oops"])).status).toBe(2);
  await cluster.json(["backup", file, "--to", await identityToRecipient(identity)]);

  const home = cluster.home("n1").folder;
  await cluster.dev("down");
  rmSync(home, { recursive: true });
  const restore = (...flags: string[]) =>
    cluster.tend([
      "restore",
      file,
      "--as",
      "n1",
      "--data-dir",
      home,
      "--store",
      "embedded",
      ...flags,
    ]);
  expect((await restore()).stderr).toContain("is encrypted");
  expect((await restore("--identity", join(folder, "other"))).stderr).toContain("does not open");
  await ok(restore("--identity", join(folder, "key")));
  await cluster.dev("up");

  expect(await inventoryOf(cluster)).toEqual(before);
  await cluster.json(["resume"]);
  await estate.expectWhole(cluster);
  expect(estate.who("converged")).toEqual(["n1"]);
});

test.each([["embedded", "etcd"], ...effort([], [["etcd", "embedded"]])])(
  "a backup from %s loads into a new cluster on %s, which keeps its own nodes and certificates",
  async (from, to) => {
    const [old, fresh] = await Promise.all(
      [from, to].map((store) => freshCluster("--nodes", "1", "--store", store)),
    );
    const estate = await furnish(old!, "n1");
    await old!.json(["label", "node", "n1", "role=web"]);
    const { token } = await old!.json(["token", "create"]);
    const file = join(old!.folder, "tend.backup");
    await old!.json(["backup", file]);
    const kinds = ["Namespace", "TaskBook", "Variable", "Secret", "Trigger", "Run"];
    const expected = await inventoryOf(old!, kinds);
    await old!.dev("down");

    const cluster = fresh!;
    const whole = readFileSync(file);
    const flawed = {
      "cut short": whole.subarray(0, -100),
      damaged: Buffer.from(whole).fill(7, 5000, 5001),
      "has format 2": Buffer.concat([Buffer.from("tend backup 2"), whole.subarray(13)]),
      "is not a backup": Buffer.from("kind: Variable\n"),
    };
    for (const [complaint, content] of Object.entries(flawed)) {
      writeFileSync(`${file}.flawed`, content);
      expect(await cluster.tend(["restore", `${file}.flawed`])).toMatchObject({
        status: 2,
        stderr: expect.stringContaining(complaint),
      });
    }
    const { uuid } = (await cluster.json(["get", "node", "n1"])).metadata;
    await cluster.json(["restore", file]);
    expect(await inventoryOf(cluster, kinds)).toEqual(expected);
    expect((await cluster.json(["get", "node", "n1"])).metadata).toMatchObject({
      uuid,
      labels: { role: "web" },
    });
    expect((await cluster.tend(["get", "nodes"], { env: { TEND_TOKEN: token } })).status).toBe(1);
    expect(await cluster.tend(["restore", file])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("is not empty"),
    });

    await estate.expectWhole(cluster);
    expect(estate.who("converged")).toEqual(["n1"]);
    // This n1 is a new host, which has never had the TaskBook.
    await cluster.json(["resume"]);
    await expect.poll(() => estate.who("converged")).toEqual(["n1", "n1"]);
    expect(estate.who("triggered")).toEqual(["n1"]);
  },
);
