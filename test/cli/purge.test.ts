import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { identityOfProcess } from "../../engine/process/tree.ts";
import { readIfAny, useCluster } from "../support/cluster.ts";
import { temporaryFolder } from "../support/temporary.ts";

const cluster = useCluster("--store", "embedded", "--nodes", "1");

test("dev down --purge ends the daemon and its command in flight, and leaves no data", async () => {
  const note = join(temporaryFolder(), "pid");
  const script = `trap '' TERM; echo $$ > ${note}; exec sleep 80`;
  await cluster.tend(["exec", "--all", "--no-wait", "--", "sh", "-c", script]);
  await expect.poll(() => readIfAny(note) ?? "").toMatch(/^\d+\n$/);
  const pids = [cluster.pid("n1"), Number(readIfAny(note))];

  expect((await cluster.dev("down", "--purge")).stdout).toBe("n1 stopped.\n");
  expect(pids.map(identityOfProcess)).toEqual([undefined, undefined]);
  expect(existsSync(join(cluster.folder, "nodes"))).toBe(false);
});
