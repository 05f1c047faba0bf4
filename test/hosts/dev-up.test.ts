import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { launch, ok, TEND } from "../support/cli.ts";
import { loopbackAddress } from "../support/cluster.ts";
import { removeFolder } from "../support/temporary.ts";
import { makeHostFolder } from "./support/leftovers.ts";
import { serveOnLoopback } from "./support/loopback-server.ts";
import { NO_TRACES, tracesOf } from "./support/traces.ts";

const SMALL = ["--isolated", "--nodes", "1", "--store", "embedded"];

/** Each rearranges the machine's cgroup mounts, whatever their layout is, in a private namespace. */
const ONLY_V2 = 'mount --bind "$(findmnt -fnt cgroup2 -o TARGET)" /sys/fs/cgroup';
const ONLY_V1 = `umount -a -t cgroup2
if [ ! -d /sys/fs/cgroup/systemd ]; then
  mount -t tmpfs tmpfs /sys/fs/cgroup
  mkdir /sys/fs/cgroup/systemd
  mount -t cgroup -o none,name=systemd cgroup /sys/fs/cgroup/systemd
fi`;

/** A folder for a cluster, on a machine whose mounts look as this script leaves them. */
function lab(mounting = "", name = "lab") {
  const parent = makeHostFolder();
  const folder = join(parent, name);
  const start = (command: string, ...args: string[]) => {
    const dev = [process.execPath, TEND, "dev", command, "--dir", folder, ...args];
    return launch("unshare", ["--mount", "sh", "-ec", `${mounting}\nexec "$@"`, "sh", ...dev]);
  };
  const dev = (command: string, ...args: string[]) => start(command, ...args).ended;
  onTestFinished(async () => {
    await dev("down");
    removeFolder(parent);
  });
  return {
    folder,
    dev,
    startUp: (...flags: string[]) =>
      start("up", ...SMALL, "--address", loopbackAddress(), ...flags),
    sh: async (script: string) =>
      (await ok(dev("shell", "n1", "--", "bash", "-ec", script))).stdout,
    hasHost: () => existsSync(join(folder, "throwaway-hosts/n1/init.pid")),
  };
}

test.each([
  ["v2", ONLY_V2, "/sys/fs/cgroup\n"],
  ["v1", ONLY_V1, ""],
])("on cgroup %s, hosts boot, run services and leave nothing", async (_, layout, unified) => {
  const { folder, startUp, dev, sh } = lab(layout);
  await ok(startUp().ended);
  expect(await sh("findmnt -nt cgroup2 -o TARGET || true")).toBe(unified);
  expect(await sh("systemctl is-system-running --wait")).toBe("running\n");
  expect(await sh("systemd-run -qP -u probe cat /proc/self/cgroup")).toMatch(
    /:\/system.slice\/probe.service$/m,
  );
  await ok(dev("kill", "n1"));
  await ok(dev("start", "n1"));
  await ok(dev("down"));
  expect(tracesOf(folder)).toEqual(NO_TRACES);
});

test("with --online a host reaches the machine, from a folder of any name", async () => {
  const { folder, startUp, dev, sh } = lab("", "it's a, lab:é");
  const port = await serveOnLoopback("hello");
  await ok(startUp("--online").ended);
  expect(await sh(`cat < /dev/tcp/10.99.0.2/${port}`)).toBe("hello");

  // As after "git clean".
  removeFolder(folder);
  expect((await ok(dev("down"))).stdout).toBe("n1 stopped.\n");
  expect(tracesOf(folder)).toEqual(NO_TRACES);
});

test("an interrupted up removes what it made", async () => {
  const { folder, startUp, hasHost } = lab();
  const { child, ended } = startUp();
  await expect.poll(hasHost, { interval: 5 }).toBe(true);
  child.kill("SIGINT");
  expect(await ended).toMatchObject({ status: 1, stderr: expect.stringContaining("interrupted") });
  expect(tracesOf(folder)).toEqual(NO_TRACES);
});

test("what a killed up leaves is removed by down, and the user's own files are not", async () => {
  const { folder, startUp, dev, hasHost } = lab();
  mkdirSync(folder);
  writeFileSync(join(folder, "notes"), "");
  const { child, ended } = startUp();
  await expect.poll(hasHost, { interval: 5 }).toBe(true);
  child.kill("SIGKILL");
  await ended;
  await ok(dev("down"));
  expect(tracesOf(folder)).toEqual({ ...NO_TRACES, files: ["notes"] });
});

test.each([
  ["a host cannot boot", 'mount --bind /bin/false "$(command -v pivot_root)"', /did not boot/],
  ["the network cannot start", 'mount --bind /bin/false "$(command -v ip)"', /did not start/],
  ["systemd is missing", "mount -t tmpfs tmpfs /lib/systemd", /apt-get install systemd/],
  ["there are no cgroups", "mount -t tmpfs tmpfs /sys/fs/cgroup", /need cgroups/],
  ["the user is not root", 'set -- unshare --map-user=1000 "$@"', /need root.*sudo/s],
  ["root lacks power", 'set -- setpriv --bounding-set=-sys_admin "$@"', /CAP_SYS_ADMIN/],
])("if %s, up says so and leaves nothing", async (_, fault, message) => {
  const { folder, startUp } = lab(fault);
  const { status, stderr } = await startUp().ended;
  expect(stderr).toMatch(message);
  expect(status).toBe(1);
  expect(tracesOf(folder)).toEqual(NO_TRACES);
});

test("a cluster that is not isolated has no shell, cut or --online", async () => {
  const { dev } = lab();
  expect((await dev("up", "--online")).stderr).toContain("Add --isolated");
  await ok(dev("up", ...SMALL.slice(1), "--address", loopbackAddress()));
  for (const command of ["shell", "cut", "heal"]) {
    const { status, stderr } = await dev(command, "n1");
    expect({ status, stderr }).toEqual({
      status: 2,
      stderr: expect.stringContaining("not isolated"),
    });
  }
});
