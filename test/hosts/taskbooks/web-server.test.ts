import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { digestOf } from "../../../apis/digest.ts";
import { ROOT } from "../../support/cli.ts";
import { offerPackages } from "../support/apt-repository.ts";
import { useIsolatedCluster } from "../support/cluster.ts";
import { caller, listenOn } from "../support/ports.ts";
import { makeKey, PACKAGES, ssh } from "./support.ts";

const cluster = useIsolatedCluster("--nodes", "2", "--store", "embedded");
let key = "";

beforeAll(async () => {
  await Promise.all(["n1", "n2"].map((node) => offerPackages(cluster.host(node), PACKAGES)));
  key = await makeKey(cluster.host("n1"), "ops");
  // n2 is barer than the machine.
  await cluster.host("n2").sh("dpkg --purge nftables");
});

async function example(command: string) {
  const folder = join(ROOT, "examples", "web-server");
  const { runs } = await cluster.json([command, "-f", folder, "--var", `admin_key=${key}`]);
  return runs[0].nodes;
}

async function expectHardenedWebServer() {
  const [visitor, server] = [cluster.host("n1"), cluster.host("n2")];
  expect(await visitor.sh("curl -sS http://n2/")).toContain("Set up by tend");
  expect((await ssh(visitor, "ops", "ops@n2", "sudo -n hostname")).stdout).toBe("n2\n");

  await server.write("/root/.ssh/authorized_keys", key);
  expect((await ssh(visitor, "ops", "root@n2", "true")).stderr).toContain("denied (publickey).");

  await listenOn(server, 9000);
  expect(await caller(server).reaches("n2", 9000)).toBe(true);
  expect(await caller(visitor).misses("n2", 9000)).toBe(true);
}

test("the example plans cleanly on bare hosts", async () => {
  const planned = { status: "succeeded", failed: 0 };
  expect(await example("plan")).toMatchObject({ n1: planned, n2: planned });
  expect((await cluster.host("n2").attempt("id ops || test -e /etc/nginx")).status).toBe(1);
});

test("it makes them hardened web servers, and then has nothing to do", async () => {
  await example("apply");
  await expectHardenedWebServer();
  const idle = { status: "succeeded", changed: 0, unknown: 0 };
  expect(await example("apply")).toMatchObject({ n1: idle, n2: idle });
});

test("all of that outlasts a power cut", async () => {
  await cluster.dev("kill", "n2");
  await cluster.dev("start", "n2");
  await expectHardenedWebServer();
});

test("nodes run the text that was applied, not that of their own tend", async () => {
  const { files } = await cluster.json(["get", "taskbook", "web-server"]);
  expect(files["<tend>/ssh.yaml"]).toBe(digestOf(readFileSync(join(ROOT, "taskbooks/ssh.yaml"))));

  await cluster.host("n2").sh("echo '- fail: other text' > /usr/local/lib/tend/taskbooks/ssh.yaml");
  const { runs } = await cluster.json(["run", "web-server"]);
  expect(runs[0].nodes.n2).toMatchObject({ status: "succeeded", changed: 0 });
});
