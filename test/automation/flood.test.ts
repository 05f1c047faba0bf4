import { randomBytes } from "node:crypto";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MiB } from "../../apis/limits.ts";
import { etcdBinary } from "../support/etcd.ts";
import { ok, tend } from "../support/cli.ts";
import { TestCluster } from "../support/cluster.ts";
import { object } from "../support/manifests.ts";
import { writeFiles } from "../support/temporary.ts";

const QUOTA_BYTES = 12 * MiB;
const EVENT_BYTES = 48 * 1024;
const EVENTS_A_WAVE = 64;
const WAVES = 5;
const KEPT = 5;

async function clusterWithQuota() {
  const cluster = new TestCluster();
  onTestFinished(async () => {
    await cluster.dev("down", "--purge");
    cluster.cleanUp();
  });
  const script = `#!/bin/sh\nexec "${await etcdBinary()}" "$@" --quota-backend-bytes=${QUOTA_BYTES}\n`;
  const TEND_ETCD = join(cluster.folder, "small-etcd");
  writeFiles(cluster.folder, { "small-etcd": script });
  chmodSync(TEND_ETCD, 0o755);
  const flags = ["--nodes", "1", "--address", cluster.address, "--dir", cluster.folder];
  await ok(tend(["dev", "up", "--store", "etcd", ...flags], { env: { TEND_ETCD } }));
  return cluster;
}

test("more Events than the store's quota could hold pass through it, and it stays writable", async () => {
  const cluster = await clusterWithQuota();
  const { api } = cluster;
  const config = { events: { keep: KEPT }, store: { compactEvery: "1s" } };
  await api.apply({ objects: [object("Config", "default", config)] });
  const emit = () => {
    const noise = randomBytes(EVENT_BYTES / 2).toString("hex");
    return api.emit({ type: "load/high", data: { noise } });
  };

  for (let wave = 0; wave < WAVES; wave++) {
    await Promise.all(Array.from({ length: EVENTS_A_WAVE }, emit));
    await expect.poll(async () => (await api.list({ kind: "Event" })).items.length).toBe(KEPT);
  }

  const { store } = await api.status();
  expect(store?.hasQuorum).toBe(true);
  expect(store?.sizeBytes).toBeLessThan(QUOTA_BYTES);
  await cluster.settle();
});
