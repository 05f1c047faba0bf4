// Steps that end the daemon that runs them: reboots, and restarts of tend.
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { ROOT } from "../support/cli.ts";
import { manifest } from "../support/manifests.ts";
import { INDEX_PACKAGES, onlyAptSource } from "./support/apt-repository.ts";
import { useIsolatedCluster } from "./support/cluster.ts";

const NODES = ["n1", "n2", "n3"];
const cluster = useIsolatedCluster();
const RESTART = "systemctl restart tend";

async function runOn(node: string, name: string, spec: object) {
  const input = manifest("TaskBook", name, { target: { nodes: [node] }, ...spec });
  const { stdout, stderr } = await cluster.tend(["apply", "-f", "-", "-o", "json"], { input });
  if (!stdout) throw new Error(stderr);
  const [run] = JSON.parse(stdout).runs;
  return { ...run.nodes[node], run: run.name };
}

const startsOf = (node: string) => cluster.log(node).filter(({ msg }) => msg === "starting").length;
const bootOf = (node: string) => cluster.host(node).sh("cat /proc/sys/kernel/random/boot_id");
const linesOf = async (node: string, path: string) =>
  (await cluster.host(node).sh(`cat ${path}`)).trim().split("\n");

/** Makes a package the only one that a host is offered. */
function offer(node: string, version: string, postinst: string) {
  const script = `rm -rf /srv/apt; mkdir -p /srv/apt/tree/DEBIAN; cd /srv/apt
    printf '%s\\n' 'Package: t-agent' 'Version: ${version}' 'Architecture: all' \\
      'Maintainer: Tests <tests@example.com>' 'Description: A test' > tree/DEBIAN/control
    cat > tree/DEBIAN/postinst; chmod 755 tree/DEBIAN/postinst
    dpkg-deb -Znone --build tree . > /dev/null
    ${INDEX_PACKAGES}
    ${onlyAptSource("/srv/apt")}`;
  return cluster.host(node).sh(script, { input: `#!/bin/sh -e\n${postinst}\n` });
}

describe("a step that restarts tend", () => {
  test("as a service, a command, a script or a handler, runs once and is reported", async () => {
    const before = startsOf("n2");
    const script = `echo one | tee -a /root/count; ${RESTART}; echo two | tee -a /root/count; exit 3`;
    const report = await runOn("n2", "restarts", {
      steps: [
        { command: "echo kept", register: "early", notify: "restart" },
        { service: { name: "tend", action: "restart" } },
        { command: RESTART },
        { shell: script, register: "late", failedWhen: "result.rc != 3" },
        { log: "{{ early.stdout }} {{ late.stdout_lines | join(' ') }}" },
      ],
      handlers: [{ name: "restart", service: { name: "tend", action: "restart" } }],
    });
    expect(report).toMatchObject({ status: "succeeded", changed: 5, unknown: 0 });
    expect(report.steps[4].log).toBe("kept one two");
    expect(await linesOf("n2", "/root/count")).toEqual(["one", "two"]);
    expect(startsOf("n2") - before).toBe(4);

    const { stdout } = await cluster.tend(["logs", report.run]);
    expect(stdout.match(/ (one|two)$/gm)).toEqual([" one", " two"]);
    const left = "pgrep -cf 'tend.cj[s] daemon'; pgrep -cx etcd; ls /run/tend-handover";
    expect(await cluster.host("n2").sh(left)).toBe("1\n1\n");
  });

  test("from a package's script lets dpkg finish, and is not repeated if that fails", async () => {
    const before = startsOf("n3");
    await offer("n3", "1", `${RESTART}; echo done >> /root/postinst`);
    const installed = await runOn("n3", "agent", {
      drift: "ignore",
      steps: [{ package: "t-agent", notify: "tell" }],
      handlers: [{ name: "tell", log: "told" }],
    });
    expect(installed).toMatchObject({
      status: "succeeded",
      steps: [{ status: "changed" }, { log: "told" }],
    });
    expect(await linesOf("n3", "/root/postinst")).toEqual(["done"]);

    await offer("n3", "2", `${RESTART}; echo it is broken; exit 1`);
    const steps = [{ package: "t-agent=2" }];
    const broken = await runOn("n3", "agent", { drift: "ignore", steps });
    expect(broken.problem.message).toMatch(/restarted tend exited with status 100/);
    expect(startsOf("n3") - before).toBe(2);
    await cluster.host("n3").sh("dpkg --purge t-agent");
  });

  test("in a repair's handler does so once", async () => {
    const [host, path] = [cluster.host("n1"), "/etc/tend-test.conf"];
    await host.write(path, "right");
    await runOn("n1", "repaired", {
      steps: [{ file: { path, content: "right" }, notify: "restart" }],
      handlers: [{ name: "restart", shell: `${RESTART}; echo done >> /root/repairs` }],
    });
    const before = startsOf("n1");
    await host.write(path, "wrong");
    await expect.poll(() => linesOf("n1", "/root/repairs")).toEqual(["done"]);
    await expect.poll(() => startsOf("n1")).toBe(before + 1);
    await cluster.settle();
    expect((await cluster.tend(["drift"])).stdout).not.toContain("owed");
    expect([await host.sh(`cat ${path}`), startsOf("n1")]).toEqual(["right", before + 1]);
  });

  test("all by itself also works where systemd signals the whole unit", async () => {
    const [host, dropIn] = [cluster.host("n2"), "/run/systemd/system/tend.service.d/kill.conf"];
    await host.write(dropIn, "[Service]\nKillMode=control-group\n");
    onTestFinished(async () => void (await host.sh(`rm ${dropIn}; systemctl daemon-reload`)));
    const steps = [{ command: "systemctl daemon-reload" }, { command: RESTART }];
    expect(await runOn("n2", "whole", { steps })).toMatchObject({
      status: "succeeded",
      changed: 2,
    });
  });
});

describe("reboot", () => {
  test("is refused on a node whose daemon would not start again", async () => {
    const host = cluster.host("n2");
    const link = "/usr/local/lib/systemd/system/multi-user.target.wants/tend.service";
    const move = (from: string, to: string) => host.sh(`mv ${from} ${to}; systemctl daemon-reload`);
    await move(link, "/root/link");
    onTestFinished(async () => void (await move("/root/link", link)));
    const { problem } = await runOn("n2", "disabled", { steps: [{ reboot: {} }] });
    expect(problem.message).toContain("tend.service does not start at boot");
  });

  test("knows a mark, a new kernel and a new core rpm, and a plan writes nothing", async () => {
    const host = cluster.host("n3");
    const noteAfter = async (script: string) => {
      await host.sh(script);
      return (await host.plan("steps: [{reboot: {ifRequired: true}}]")).steps[0]?.note;
    };
    expect(await host.writesOf(() => noteAfter(":"))).toEqual([]);
    expect(await noteAfter(":")).toBe("no reboot is required");
    const rpm = `cd /tmp; printf '%s\\n' 'Name: glibc' 'Version: 1' 'Release: 1' 'Summary: A test' \\
        'License: MIT' 'BuildArch: noarch' %description %files > glibc.spec
      rpmbuild --quiet -bb -D '_topdir /tmp/rpm' glibc.spec
      rpm --dbpath /var/lib/rpm --force-debian -i rpm/RPMS/*/*`;
    expect(await noteAfter(`mkdir -p /boot; touch /boot/vmlinuz-9; ${rpm}`)).toMatch(
      /^would reboot.*installed since the boot: \/boot\/vmlinuz-9, glibc; refused here/,
    );
    expect(await noteAfter("echo dbus | tee /run/reboot-required{,.pkgs}")).toContain(
      "/run/reboot-required exists, for dbus",
    );
  });

  test("is refused by --local and by a dev cluster of processes", async () => {
    const [host, boot] = [cluster.host("n3"), await bootOf("n3")];
    const spec = "target: {all: true}\nsteps: [{reboot: {}}]";
    expect((await host.apply(spec)).problem?.message).toContain("not a systemd service");

    const inHost = (...args: string[]) => host.tend(args, { cwd: "/root" });
    await inHost("dev", "up", "--nodes", "1", "--store", "embedded", "--address", "127.0.0.2");
    const { status, stderr } = await inHost("apply", "-f", host.taskBook(spec));
    await inHost("dev", "down");
    expect(stderr).toContain("tend dev up --isolated");
    expect([status, await bootOf("n3")]).toEqual([1, boot]);
  });

  test("that does not happen fails, and is not asked for again", async () => {
    const host = cluster.host("n2");
    const deaf = `[ "$2" != reboot ] || { echo asked >> /root/asked; exec /bin/systemctl restart --no-block tend; }`;
    await host.write("/usr/local/sbin/systemctl", `#!/bin/sh\n${deaf}\nexec /bin/systemctl "$@"`);
    await host.sh("chmod +x /usr/local/sbin/systemctl");
    onTestFinished(async () => void (await host.sh("rm /usr/local/sbin/systemctl")));

    const report = await runOn("n2", "deaf", { steps: [{ reboot: {} }, { log: "too far" }] });
    expect(report).toMatchObject({ status: "failed", steps: [{ status: "failed" }] });
    expect(report.problem.message).toContain("tend has started again, but the host has not");
    expect(await linesOf("n2", "/root/asked")).toEqual(["asked"]);
  });
});

test("the patching example upgrades and reboots one node at a time, and then rests", async () => {
  const began = `date +%s%3N >> /root/patched; ${RESTART}; touch /run/reboot-required`;
  await Promise.all(
    NODES.map(async (node) => {
      await offer(node, "3", ":");
      await cluster.host(node).sh("dpkg --install /srv/apt/*.deb");
      await offer(node, "4", began);
      await cluster.tend(["label", "node", node, "role=web"]);
    }),
  );
  const boots = await Promise.all(NODES.map(bootOf));
  await cluster.json(["apply", "-f", join(ROOT, "examples", "patching")]);
  const patch = async () =>
    (await cluster.json(["run", "patch-web", "--var", "web_services=[dbus]"])).runs[0];

  const patched = { status: "succeeded", changed: 2, unknown: 0 };
  expect((await patch()).nodes).toMatchObject({ n1: patched, n2: patched, n3: patched });
  const times = [];
  for (const [index, node] of NODES.entries()) {
    expect(await bootOf(node)).not.toBe(boots[index]);
    const script = "cat /root/patched; date -r /run/tend-booted +%s%3N";
    times.push(...(await cluster.host(node).sh(script)).trim().split("\n").map(Number));
  }
  expect(times).toHaveLength(2 * NODES.length);
  expect(times).toEqual(times.toSorted((a, b) => a - b));

  const rested = { status: "succeeded", changed: 0 };
  expect((await patch()).nodes).toMatchObject({ n1: rested, n2: rested, n3: rested });
});
