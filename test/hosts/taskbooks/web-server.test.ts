import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { digestOf } from "../../../apis/digest.ts";
import { ROOT } from "../../support/cli.ts";
import { manifest } from "../../support/manifests.ts";
import { offerPackages } from "../support/apt-repository.ts";
import { useIsolatedCluster } from "../support/cluster.ts";
import { caller, listenOn } from "../support/ports.ts";
import { makeKey, PACKAGES, ssh } from "./support.ts";

const cluster = useIsolatedCluster("--nodes", "2", "--store", "embedded");
let key = "";
let firstRun = "";

beforeAll(async () => {
  await Promise.all(["n1", "n2"].map((node) => offerPackages(cluster.host(node), PACKAGES)));
  key = await makeKey(cluster.host("n1"), "ops");
  // n2 is barer than the machine.
  await cluster.host("n2").sh("dpkg --purge nftables");
});

async function example(command: string) {
  const folder = join(ROOT, "examples", "web-server");
  const { runs } = await cluster.json([command, "-f", folder, "--var", `admin_key=${key}`]);
  if (command === "apply") firstRun ||= runs[0].name;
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

test("hand edits of files, a service and the firewall are repaired, even when cut off", async () => {
  const server = cluster.host("n2");
  await cluster.apply(manifest("Config", "default", { drift: { every: "2s" } }));
  await cluster.settle();
  await cluster.dev("cut", "n2");
  await server.sh(`echo defaced > /var/www/example.com/index.html
    rm /etc/ssh/sshd_config.d/*tend* /home/ops/.ssh/authorized_keys
    systemctl stop nginx
    nft flush ruleset`);
  const drift = async () => {
    const args = ["drift", "--local", "--state-dir", "/var/lib/tend/node/engine", "--exit-code"];
    return (await server.tend(args)).stdout;
  };
  await expect.poll(drift).toBe("No drift on 1 node.\n");
  expect(await server.sh("curl -sS localhost; nft list tables")).toMatch(/Set up by tend[^]*tend/);

  await cluster.dev("heal", "n2");
  await expect.poll(async () => (await cluster.names("events")).join()).toContain("drift-repaired");
  expect((await ssh(cluster.host("n1"), "ops", "ops@n2", "hostname")).stdout).toBe("n2\n");
});

test("nodes run the text that was applied, not that of their own tend", async () => {
  const { files } = await cluster.json(["get", "taskbook", "web-server"]);
  expect(files["<tend>/ssh.yaml"]).toBe(digestOf(readFileSync(join(ROOT, "taskbooks/ssh.yaml"))));

  await cluster.host("n2").sh("echo '- fail: other text' > /usr/local/lib/tend/taskbooks/ssh.yaml");
  const { runs } = await cluster.json(["run", "web-server"]);
  expect(runs[0].nodes.n2).toMatchObject({ status: "succeeded", changed: 0 });
});

test("a revert takes it all back", async () => {
  const server = cluster.host("n2");
  // Debian refuses to remove sudo while root has no password.
  await server.sh("echo root:throwaway | chpasswd");
  // A user stays while it has processes, and its systemd outlives a login by some seconds.
  await server.sh("systemctl stop user@$(id -u ops).service");
  await cluster.json(["revert", firstRun, "--nodes", "n2"]);

  // A host starts with what this machine has.
  const added = ["nginx", "nftables", "openssh-server", "sudo", "unattended-upgrades"].filter(
    (name) => spawnSync("dpkg", ["--status", name]).status !== 0,
  );
  const left = await server.attempt(`set +e
    getent passwd ops
    dpkg --get-selections ${added.join(" ")} | grep -w install
    ls -d /var/www/example.com /etc/sudoers.d/*ops* /etc/ssh/sshd_config.d/*tend* /etc/sysctl.d/*tend*`);
  expect(left.stdout).toBe("");
  expect(await caller(cluster.host("n1")).reaches("n2", 9000)).toBe(true);
});
