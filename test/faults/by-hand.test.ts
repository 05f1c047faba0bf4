import { once } from "node:events";
import { copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { get } from "node:https";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { TestCluster as EtcdCluster } from "../daemon/store/etcd/test-cluster.ts";
import { ok } from "../support/cli.ts";
import { readIfAny } from "../support/cluster.ts";
import { selfSigned } from "../support/self-signed.ts";
import { Site } from "../support/site.ts";
import { writeFiles } from "../support/temporary.ts";

test("init, invite and join make a cluster that outlives its founder", async () => {
  const site = new Site();
  await ok(site.tend(["init", ...site.flags("n1")]));
  expect(statSync(join(site.folder, "n1", "pki", "root.key")).mode & 0o777).toBe(0o600);
  site.start("n1");
  await site.untilAlive("n1");

  // A join that is never finished leaves the store as it was, and can be taken back.
  await site.join("n9", "control");
  expect((await site.json(["status"])).store).toMatchObject({
    hasQuorum: true,
    members: [{ name: "n1" }],
  });
  await site.json(["delete", "node", "n9"]);

  await Promise.all([
    site.join("n2", "control"),
    site.join("n3", "control,work"),
    site.join("n4", "work"),
  ]);
  for (const name of ["n2", "n3", "n4"]) site.start(name);
  await site.untilAlive("n1", "n2", "n3", "n4");
  const { members } = (await site.json(["status"])).store;
  expect(members.map(({ name, isLearner }) => `${name} ${isLearner}`).sort()).toEqual([
    "n1 false",
    "n2 false",
    "n3 false",
  ]);
  expect(readIfAny(join(site.folder, "n4", "pki", "root.key"))).toBeUndefined();
  expect(await site.converge("all", ["n1", "n2", "n3", "n4"])).toEqual(["n1", "n2", "n3", "n4"]);

  const second = await site.tend(["daemon", "--data-dir", join(site.folder, "n2")]);
  expect(second).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("another tend process"),
  });

  // The config names only n1, but the CLI and the worker have learnt of the others.
  expect((await site.stop("n1")).status).toBe(0);
  expect(await site.converge("rest", ["n2", "n3", "n4"])).toEqual(["n2", "n3", "n4"]);
  await expect
    .poll(async () => (await site.json(["get", "node", "n1"])).status.health)
    .toBe("left");

  rmSync(join(site.folder, "n1", "etcd"), { recursive: true });
  const amnesiac = await site.tend(["daemon", "--data-dir", join(site.folder, "n1")]);
  expect(amnesiac.stderr).toContain("etcd data is missing");

  // Killed alone, a daemon leaves its etcd member behind, and replaces it when it returns.
  await site.stop("n2", "SIGKILL");
  site.start("n2");
  await expect.poll(() => site.converge("again", ["n2"]), { interval: 500 }).toEqual(["n2"]);
}, 180_000);

test("control peers can share an outside etcd, and say so when they lose it", async () => {
  const etcd = await EtcdCluster.start(1);
  onTestFinished(() => etcd.destroy());
  const site = new Site();
  writeFiles(site.folder, { ...etcd.credentials });
  const outside = ["--etcd-endpoints", etcd.members[0]!.options.clientUrl];
  const tls = ["--etcd-ca", "ca", "--etcd-cert", "cert", "--etcd-key", "key"];
  expect((await site.tend(["init", ...site.flags("n1"), ...outside])).status).toBe(2);
  await ok(site.tend(["init", ...site.flags("n1"), ...outside, ...tls]));
  site.start("n1");
  await site.untilAlive("n1");
  await site.join("n2", "control");
  site.start("n2");
  await site.untilAlive("n1", "n2");
  expect(await site.converge("both", ["n1", "n2"])).toEqual(["n1", "n2"]);

  await etcd.members[0]!.kill();
  const parts = async () =>
    JSON.parse((await site.tend(["status", "-o", "json"])).stdout).nodes.map(
      ({ parts }) => parts.store,
    );
  await expect.poll(parts).toEqual([false, false]);
});

test("a real peer serves HTTPS, with the cluster's certificate or the operator's", async () => {
  const site = new Site();
  await ok(site.tend(["init", "--store", "embedded", ...site.flags("n1")]));
  const pki = (name: string) => join(site.folder, "n1", "pki", name);
  site.start("n1");
  await site.untilAlive("n1");
  const url = new URL((await site.json(["get", "node", "n1"])).status.endpoints.http);
  const health = async (trusted: string) => {
    const request = get(new URL("/healthz", url), { ca: readFileSync(pki(trusted)) });
    const [response] = await once(request, "response");
    return text(response);
  };
  expect(await health("node-ca.crt")).toBe("ok\n");
  await expect(fetch(`http://${url.host}/healthz`)).rejects.toThrow();

  await site.stop("n1");
  const { key, cert } = selfSigned(site.folder, url.hostname);
  copyFileSync(cert, pki("http.crt"));
  const keyless = await site.tend(["daemon", "--data-dir", join(site.folder, "n1")]);
  expect(keyless).toMatchObject({ status: 1, stderr: expect.stringContaining("http.key") });

  copyFileSync(key, pki("http.key"));
  site.start("n1");
  await expect.poll(() => health("http.crt")).toBe("ok\n");
  await expect(health("node-ca.crt")).rejects.toThrow("self-signed");
});

test("a data folder or a config that is taken, or of a later format, is left alone", async () => {
  const site = new Site();
  const init = (name: string) => site.tend(["init", "--store", "embedded", ...site.flags(name)]);
  await ok(init("n1"));
  expect(await init("n1")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("already belongs"),
  });
  expect(await init("n2")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("another cluster"),
  });

  const settings = join(site.folder, "n1", "node.json");
  writeFileSync(settings, readFileSync(settings, "utf8").replace('"format": 1', '"format": 2'));
  expect((await site.tend(["daemon", "--data-dir", join(site.folder, "n1")])).stderr).toContain(
    "Upgrade tend",
  );
});
