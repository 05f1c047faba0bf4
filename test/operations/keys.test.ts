import { X509Certificate } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Objects } from "../../apis/generated/tend/v1alpha/objects_pb.ts";
import { wholeConfig } from "../../client/config-writing.ts";
import { readConfig } from "../../client/config.ts";
import { certificatesIn, holderOf } from "../../daemon/identity/holder.ts";
import { ok, tend } from "../support/cli.ts";
import type { TestCluster } from "../support/cluster.ts";
import { book } from "../support/fleet.ts";
import { greet } from "../support/greeting.ts";
import { documents, manifest } from "../support/manifests.ts";
import { channelWith, codeOf, freshCluster, userOf, workerOf } from "./support.ts";

const NODES = ["n1", "n2", "n3", "n4"];
const expiryOf = (cluster: TestCluster, node: string) =>
  holderOf(cluster.home(node).credentials.cert).expiresAt;
const gossipKeysOf = (cluster: TestCluster, node: string) =>
  cluster.home(node).gossipKeys.map((key) => key.toString("hex"));
const etcdPids = (cluster: TestCluster) =>
  NODES.slice(0, 3).map((node) => readFileSync(cluster.home(node).path("etcd.pid"), "utf8"));

async function troubles(cluster: TestCluster) {
  const { items } = await cluster.api.list({ kind: "Event", namespace: "system" });
  return items
    .filter(({ spec }) => spec.get("type") === "node/dead" || spec.get("type") === "node/degraded")
    .map(({ spec }) => spec.get("summary"));
}

/** The certificate of a port that answers these credentials. */
async function served(
  cluster: TestCluster,
  node: string,
  offset: number,
  credentials: { cert?: string; key?: string },
) {
  const port = cluster.home(node).settings.port + offset;
  const certificate = await greet(cluster.address, port, credentials);
  return certificate && holderOf(certificate);
}

test(
  "node, etcd and gossip keys renew with no restart, and expiry has a way back",
  { timeout: 150_000 },
  async () => {
    const cluster = await freshCluster("--nodes", "4");
    const processes = () => [NODES.map((node) => cluster.pid(node)), etcdPids(cluster)];
    const [before, firstGossipKeys] = [processes(), gossipKeysOf(cluster, "n4")];
    // On a busy machine, a node may be degraded while the cluster starts.
    await cluster.settle("n4");
    const ofTheStart = await troubles(cluster);
    await cluster.apply(
      manifest("Config", "default", { keys: { certificateLife: "9s", gossipKeyLife: "5s" } }),
    );
    await expect
      .poll(() => Math.max(...NODES.map((node) => expiryOf(cluster, node))))
      .toBeLessThan(Date.now() + 60_000);

    // Until every certificate of that moment has run out, and every connection that was made with one.
    const firstEnd = Math.max(...NODES.map((node) => expiryOf(cluster, node)));
    while (Date.now() < firstEnd + 1000) await cluster.settle("n4");
    await expect.poll(() => gossipKeysOf(cluster, "n4")).not.toContain(firstGossipKeys[0]);
    for (const offset of [0, 1]) {
      const { credentials, memberCredentials } = cluster.home("n2");
      expect(
        (await served(cluster, "n1", offset, offset === 0 ? credentials : memberCredentials))
          ?.expiresAt,
      ).toBeGreaterThan(firstEnd);
    }
    expect([processes(), await troubles(cluster)]).toEqual([before, ofTheStart]);

    // The whole cluster is off until all has expired. Control peers come back by themselves.
    await cluster.dev("down");
    await expect
      .poll(() => Date.now() - 1000)
      .toBeGreaterThan(Math.max(...NODES.map((node) => expiryOf(cluster, node))));
    await Promise.all(NODES.slice(0, 3).map((node) => cluster.dev("start", node)));
    await cluster.apply(manifest("Config", "default", {}));
    const { stdout } = await cluster.tend(["doctor"]);
    expect(stdout).toMatch(/n4: its certificate expired.*\n.*tend invite --node/);
    const refusal = channelWith(cluster, cluster.home("n4").credentials).call(Objects.method.list);
    await expect(refusal).rejects.toThrow("has expired");

    const { uuid } = (await cluster.json(["get", "node", "n4"])).metadata;
    const { token } = await cluster.json(["invite", "--node", "n4"]);
    await ok(cluster.tend(["join", token, "--data-dir", cluster.home("n4").folder]));
    await cluster.dev("start", "n4");
    await cluster.settle("n4");
    expect((await cluster.json(["get", "node", "n4"])).metadata.uuid).toBe(uuid);
  },
);

test(
  "the CA is rotated under a running cluster, and the old one then opens nothing",
  { timeout: 150_000 },
  async () => {
    const cluster = await freshCluster("--nodes", "4");
    const path = join(cluster.folder, "password");
    await cluster.apply(
      documents(
        manifest("Secret", "db", { target: { all: true }, values: { password: "from-before" } }),
        book("reader", {
          mode: "manual",
          target: { nodes: ["n4"] },
          steps: [{ file: { path, content: "{{ secrets.db.password }}" } }],
        }),
      ),
    );
    const stolen = {
      admin: readConfig(cluster.config).credentials,
      member: cluster.home("n1").memberCredentials.read(),
    };
    const laggard = await userOf(cluster, "laggard", "viewer");
    const handed = join(cluster.folder, "handed.yaml");
    await userOf(cluster, "keen", "viewer");
    await cluster.json(["user", "revoke", "keen"]);
    await cluster.json(["user", "certify", "keen", handed]);
    const bearer = join(cluster.folder, "bearer.yaml");
    const { token } = await cluster.api.users.createToken();
    writeFileSync(bearer, wholeConfig([cluster.endpoint("n1")], { ca: stolen.admin.ca, token }));
    const useConfigs = () =>
      Promise.all(
        [handed, bearer].map((it) => ok(tend(["get", "nodes"], { env: { TEND_CONFIG: it } }))),
      );
    await cluster.dev("kill", "n4");
    await expect.poll(() => cluster.health("n4")).toBe("dead");

    expect(await cluster.json(["ca", "rotate"])).toMatchObject({
      isRotating: true,
      nodesBehind: ["n4"],
      usersBehind: ["keen", "laggard"],
    });
    expect(await cluster.tend(["ca", "retire"])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("n4, the user keen"),
    });
    // Those who trust only the old CA get in, and so renew.
    await useConfigs();
    await cluster.dev("start", "n4");
    await expect
      .poll(() => cluster.api.operations.authority())
      .toMatchObject({ nodesBehind: [], usersBehind: ["laggard"] });

    const watch = channelWith(cluster, laggard, "n2").stream(Objects.method.watch, {
      kind: "Secret",
    });
    await watch.next();
    const pids = etcdPids(cluster);
    expect(await cluster.json(["ca", "retire", "--force"])).toMatchObject({ isRotating: false });
    await expect.poll(() => codeOf(watch.next())).toBe("Unreachable");
    await expect
      .poll(() => etcdPids(cluster).filter((pid) => pids.includes(pid)), { timeout: 60_000 })
      .toEqual([]);

    const renewed = readConfig(cluster.config).credentials;
    for (const node of NODES.slice(0, 3)) {
      await expect
        .poll(() => served(cluster, node, 1, cluster.home(node).memberCredentials))
        .toBeDefined();
      expect(await served(cluster, node, 0, renewed)).toBeDefined();
      expect([
        await served(cluster, node, 0, stolen.admin),
        await served(cluster, node, 1, stolen.member),
      ]).toEqual([undefined, undefined]);
    }
    const oldName = new X509Certificate(stolen.admin.ca).subject;
    for (const { ca } of [renewed, ...NODES.map((node) => cluster.home(node).credentials)]) {
      expect(certificatesIn(ca).map((pem) => new X509Certificate(pem).subject)).not.toContain(
        oldName,
      );
    }
    await cluster.json(["run", "reader"]);
    expect(readFileSync(path, "utf8")).toBe("from-before");
    await useConfigs();
    expect(readConfig(bearer).credentials.ca).toBe(renewed.ca);
  },
);

test("removing a node replaces the gossip key, which it knew", async () => {
  const cluster = await freshCluster("--nodes", "2", "--store", "embedded");
  const [known] = gossipKeysOf(cluster, "n2");
  await workerOf(cluster, "leaver");
  await cluster.json(["node", "remove", "leaver"]);
  for (const node of ["n1", "n2"])
    await expect.poll(() => gossipKeysOf(cluster, node)).not.toContain(known);
  expect(gossipKeysOf(cluster, "n1")).toEqual(gossipKeysOf(cluster, "n2"));
  expect([await cluster.health("n2"), await troubles(cluster)]).toEqual(["alive", []]);
});
