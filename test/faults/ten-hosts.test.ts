import { expect, test } from "vitest";
import { useCluster } from "../support/cluster.ts";
import { book, runsOf } from "../support/fleet.ts";
import { manifest } from "../support/manifests.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "10");
const { apply, status } = runsOf(cluster);

test("30% of ten hosts allows a whole first batch of two to fail", async () => {
  const steps = [{ fail: "no", when: "node.name in ['n1', 'n10']" }];
  const run = await apply(book("share", { rollout: { batches: 2, maxFailures: "30%" }, steps }));
  expect(await status("run", run.name)).toMatchObject({
    batches: { all: 5, opened: 5 },
    nodes: { targeted: 10, succeeded: 8, failed: 2 },
  });
});

test("one unreachable host stops a rollout that allows no failure, and the rest are listed", async () => {
  await cluster.apply(manifest("Config", "default", { runs: { unreachableAfter: "1s" } }));
  await cluster.dev("kill", "n3");
  const input = book("strict", { rollout: { batches: 2 }, steps: [{ log: "here" }] });
  const { status: code, stdout } = await cluster.tend(["apply", "-f", "-"], { input });
  expect(code).toBe(1);
  expect(stdout).toContain("n4, n5, n6, n7, n8, n9 strict untouched");
  expect(stdout).toContain("3 of 10 nodes succeeded");
});
