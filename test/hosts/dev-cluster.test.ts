import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { launch, ok, TEND, tend } from "../support/cli.ts";
import { useIsolatedCluster } from "./support/cluster.ts";
import { serveOnLoopback } from "./support/loopback-server.ts";
import { caller } from "./support/ports.ts";
import { NO_TRACES, tracesOf } from "./support/traces.ts";

const cluster = useIsolatedCluster();

const MOTD = `
apiVersion: v1alpha
kind: TaskBook
metadata: {name: motd}
spec:
  target: {all: true}
  steps: [{file: {path: /etc/throwaway, content: "{{ facts.hostname }} {{ node.address }}"}}]`;

function shell(node: string, command: string[], input?: string) {
  return tend(["dev", "shell", node, "--dir", cluster.folder, "--", ...command], { input });
}

const from = (node: string) => caller(cluster.host(node));

test("each node is a host of its own, and the machine stays as it was", async () => {
  await cluster.apply(MOTD);
  expect(await cluster.host("n1").sh("cat /etc/throwaway")).toBe("n1 10.99.0.11");
  expect(await cluster.host("n3").sh("cat /etc/throwaway")).toBe("n3 10.99.0.13");
  expect(existsSync("/etc/throwaway")).toBe(false);
  await cluster.settle();
});

test("a Node's endpoints are on loopback, and lead to that node", async () => {
  const { status } = await cluster.json(["get", "node", "n2"]);
  expect(status.address).toBe("10.99.0.12");
  expect(status.endpoints.api).toMatch(`${cluster.address}:`);
  const { stdout } = await ok(cluster.tend(["status", "--endpoint", status.endpoints.api]));
  expect(stdout).toMatch(/Asked: +n2/);
});

test("the daemon's main thread goes before other work, and nothing that it starts does", async () => {
  const daemon = "/proc/$(systemctl show --property MainPID --value tend)";
  const nicenessOf = async (files: string) =>
    (await cluster.host("n1").sh(`cat ${files} | sed 's/.*) //' | cut -d ' ' -f 17`)).split("\n");
  expect(await nicenessOf(`${daemon}/stat`)).toContain("-10");
  const all = await nicenessOf("/proc/[0-9]*/task/*/stat");
  expect(all.filter((it) => it === "-10")).toHaveLength(1);
});

test("a host sees neither the administrator's key nor the other nodes' data", async () => {
  expect(await cluster.host("n1").sh(`ls -A ${cluster.folder}`)).toBe("");
});

test("hosts reach each other by name, and nothing of the machine's", async () => {
  const port = await serveOnLoopback("hello");
  expect(await from("n1").reaches("n2", 7420)).toBe(true);
  for (const address of ["127.0.0.1", "10.99.0.1", "10.99.0.2"]) {
    expect(await from("n1").misses(address, port), address).toBe(true);
  }
  const [relay] = cluster.node("n1").network.cgroup.pids();
  const inNetwork = [`--net=/proc/${relay}/ns/net`, "ip", "route"];
  const { stdout: routes } = await ok(launch("nsenter", inNetwork).ended);
  expect(routes.match(/^\S+/gm)).toEqual(["10.99.0.0/24"]);
});

test("dev shell passes arguments, streams and the exit status through", async () => {
  const script = 'hostname; echo "$1"; cat; echo oops >&2; exit 7';
  const ended = await shell("n2", ["sh", "-c", script, "sh", "a 'b' $c"], "typed\n");
  expect(ended).toMatchObject({ status: 7, stdout: "n2\na 'b' $c\ntyped\n", stderr: "oops\n" });
  expect(await shell("n2", [], "echo $0")).toMatchObject({ stdout: "/bin/bash\n" });

  const units = await shell("n2", ["systemctl", "status"]);
  expect(units).toMatchObject({ stdout: expect.stringContaining("tend.service"), stderr: "" });
});

test("dev shell gives a terminal's user a terminal in the host", async () => {
  const command = `${process.execPath} ${TEND} dev shell n1 --dir ${cluster.folder} -- tty`;
  const { stdout } = await ok(launch("script", ["-qec", command, "/dev/null"]).ended);
  expect(stdout).toContain("/dev/pts/0");
});

test("a node that is cut off runs on and is found dead, until it is healed", async () => {
  const pid = cluster.pid("n3");
  await cluster.dev("cut", "n3");
  expect(await from("n3").misses("n1", 7420)).toBe(true);
  const health = () => cluster.health("n3", cluster.client([cluster.endpoint("n1")]));
  await expect.poll(health, { timeout: 60_000, interval: 250 }).toBe("dead");

  await cluster.dev("heal", "n3");
  await expect.poll(health, { timeout: 60_000, interval: 250 }).toBe("alive");
  expect(cluster.pid("n3")).toBe(pid);
});

test("freeze stops the daemon, and not its host", async () => {
  const state = () =>
    cluster.host("n2").sh("grep State /proc/$(systemctl show -P MainPID tend)/status");
  await cluster.dev("freeze", "n2");
  await expect.poll(state).toContain("stopped");
  await cluster.dev("thaw", "n2");
  expect(await state()).not.toContain("stopped");
});

test("kill is a power cut, and start a boot from the same disk", async () => {
  await cluster.host("n2").sh(`
    touch /etc/kept /run/lost
    systemd-run --unit farewell -p "ExecStopPost=/bin/touch /etc/said-farewell" sleep 600`);
  await cluster.dev("kill", "n2");
  expect(await shell("n2", ["true"])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("n2 is not running"),
  });

  await cluster.dev("start", "n2");
  const { stdout } = await shell("n2", ["ls", "/etc/kept", "/run/lost", "/etc/said-farewell"]);
  expect(stdout).toBe("/etc/kept\n");
  expect(await cluster.health("n2")).toBe("alive");
});

test("a host that reboots itself comes back as the same node", async () => {
  const pid = cluster.pid("n3");
  const bootId = () => cluster.host("n3").sh("cat /proc/sys/kernel/random/boot_id");
  const before = await bootId();
  await cluster.host("n3").reboot();
  expect(await bootId()).not.toBe(before);
  await cluster.dev("start", "n3");
  expect(cluster.pid("n3")).not.toBe(pid);
  expect(await from("n1").reaches("n3", 7420)).toBe(true);
});

test("an up that asks for another shape is refused, and harms nothing", async () => {
  const pid = cluster.pid("n1");
  const { status, stderr } = await tend(["dev", "up", "--online", "--dir", cluster.folder]);
  expect(status).toBe(2);
  expect(stderr).toContain("3 nodes on etcd, isolated and offline");
  expect(cluster.pid("n1")).toBe(pid);
});

test("down leaves nothing, even of nodes that are frozen or cut off", async () => {
  await cluster.dev("freeze", "n1");
  await cluster.dev("cut", "n2");
  const { processes, cgroups } = tracesOf(cluster.folder);
  expect(processes).toContain(String(cluster.pid("n1")));
  expect(cgroups).not.toEqual([]);

  expect((await cluster.dev("down")).stdout).toBe("n1, n2, n3 stopped.\n");
  expect(tracesOf(cluster.folder)).toEqual(NO_TRACES);
});
