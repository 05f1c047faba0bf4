import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ok } from "../support/cli.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { documents, manifest } from "../support/manifests.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster();

/** Starts a run whose one node has another run a command, and returns once that is in flight. */
async function inFlight(name: string, from: string, node: string) {
  const root = temporaryFolder();
  const shell = `echo $$ >> ${root}/starts; until [ -e ${root}/gate ]; do sleep 0.02; done; echo done`;
  const steps = [
    { shell, node, register: "it", retry: { every: "1ms" } },
    { log: "{{ it.stdout }}" },
  ];
  const book = manifest("TaskBook", name, { target: { nodes: [from] }, mode: "manual", steps });
  await cluster.apply(book);
  const [run] = (await cluster.json(["run", name, "--no-wait"])).runs;
  const starts = () => readIfAny(join(root, "starts"))?.match(/\d+/g) ?? [];
  await expect.poll(starts).toHaveLength(1);
  return {
    run: run.name,
    starts,
    isRunning: () => readIfAny(`/proc/${starts()[0]}/cmdline`)?.includes(root) ?? false,
    open: () => writeFileSync(join(root, "gate"), ""),
    report: async () =>
      JSON.parse((await cluster.tend(["wait", run.name, "-o", "json"])).stdout).runs[0].nodes[from],
  };
}

test("a delegated command outlives the asking node and the leader, and runs once", async () => {
  const leader = await cluster.leader();
  const { starts, open, report } = await inFlight("outlive", leader, leader === "n1" ? "n2" : "n1");

  await cluster.dev("kill", leader);
  open();
  await cluster.dev("start", leader);

  expect(await report()).toMatchObject({
    status: "succeeded",
    steps: [{ status: "changed" }, { log: "done" }],
  });
  expect(starts()).toHaveLength(1);
});

test("cancelling the run ends the command on the other node", async () => {
  const { run, isRunning } = await inFlight("cancelled", "n1", "n2");
  await cluster.tend(["cancel", run]);
  await expect.poll(isRunning).toBe(false);
});

test("one that was in flight when the other node died is unknown, until it is retried", async () => {
  const { run, starts, open, report } = await inFlight("cut-off", "n1", "n3");

  await cluster.dev("kill", "n3");
  open();
  await cluster.dev("start", "n3");

  expect(await report()).toMatchObject({ status: "failed", steps: [{ status: "unknown" }] });
  expect(starts()).toHaveLength(1);
  await ok(cluster.tend(["retry", run]));
  expect(starts()).toHaveLength(2);
});

test("a computed value whose maker dies is made by another, and the first is given that", async () => {
  const root = temporaryFolder();
  const maker = (await cluster.leader()) === "n3" ? "n2" : "n3";
  const shell = `touch ${root}/{{ node.name }}; until [ -e ${root}/gate ]; do sleep 0.02; done; echo {{ node.name }}`;
  const steps = [
    { waitFor: { path: `${root}/${maker}` }, when: "node.name == 'n1'" },
    { file: { path: `${root}/{{ node.name }}.id`, content: "{{ id }}" } },
  ];
  const manifests = documents(
    manifest("Config", "default", { runs: { unreachableAfter: "1s" } }),
    manifest("Variable", "id", { computed: { id: { shell, once: "cluster" } } }),
    manifest("TaskBook", "id", { target: { nodes: ["n1", maker] }, steps }),
  );
  await cluster.apply(manifests, "--no-wait");
  await expect.poll(() => readIfAny(join(root, maker))).toBe("");

  await cluster.dev("kill", maker);
  writeFileSync(join(root, "gate"), "");
  await expect.poll(() => readIfAny(join(root, "n1.id"))).toBe("n1");
  await cluster.dev("start", maker);
  await expect.poll(() => readIfAny(join(root, `${maker}.id`))).toBe("n1");
});

test("a node that stays away is given up, whether or not it had begun", async () => {
  await cluster.apply(manifest("Config", "default", { runs: { unreachableAfter: "1s" } }));
  const away = (await cluster.leader()) === "n3" ? "n2" : "n3";
  const { open, report } = await inFlight("away", "n1", away);

  await cluster.dev("kill", away);
  open();

  expect(await report()).toMatchObject({ status: "failed", unknown: 1 });
  const again = JSON.parse((await cluster.tend(["run", "away", "-o", "json"])).stdout);
  expect(again.runs[0].nodes.n1).toMatchObject({ unknown: 0, problem: { code: "Unreachable" } });
});
