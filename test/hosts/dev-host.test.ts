import { execFileSync, spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { offerPackages } from "./support/apt-repository.ts";
import { useHost } from "./support/host.ts";

const host = useHost();

test("systemd boots cleanly, and starts none of the machine's services", async () => {
  expect(await host.sh("systemctl is-system-running --wait")).toBe("running\n");
  const running = await host.sh("systemctl list-units -t service --state running --plain -q");
  expect(running.match(/^\S+/gm)).toEqual(["dbus.service", "systemd-journald.service"]);
});

test("a TaskBook changes the host, and not the machine", async () => {
  const files = { "motd.j2": "{{ facts.hostname }}\n" };
  const spec = "steps: [{file: {path: /etc/throwaway, template: motd.j2}}]";
  expect(await host.converge(spec, { files })).toMatchObject({ changed: 1 });
  expect(await host.sh("cat /etc/throwaway")).toBe("host\n");
  expect(existsSync("/etc/throwaway")).toBe(false);
});

test("only the network's sysctls can be written", async () => {
  const writable = await host.sh("find /proc/sys -type f -writable | cut -d/ -f4 | sort -u");
  expect(writable).toBe("net\n");
  expect(await host.sh("hostname")).toBe("host\n");
});

test("a command has systemd's capabilities, whichever process of the machine shares its id", async () => {
  const powerless = spawn("setpriv", ["--bounding-set=-all", "sleep", "60"]);
  onTestFinished(() => void powerless.kill());
  const id = Number(powerless.pid);
  await expect.poll(() => readFileSync(`/proc/${id}/comm`, "utf8")).toBe("sleep\n");
  const nextIs = `echo ${id - 1} > /proc/sys/kernel/ns_last_pid`;
  execFileSync("nsenter", [`--target=${host.machine.pid}`, "--pid", "sh", "-c", nextIs]);

  const shown = await host.sh("grep --no-filename CapBnd /proc/1/status /proc/self/status");
  const [systemd, command] = shown.split("\n");
  expect(command).toBe(systemd);
});

test("a write to the disk is noticed", async () => {
  await host.sh("echo one > /etc/noticed");
  const written = await host.writesOf(() => host.sh("echo two > /etc/noticed; rm /etc/issue"));
  expect(written).toEqual(["/etc/issue", "/etc/noticed"]);
});

test("a package's service starts, and is back after a reboot and after a power cut", async () => {
  await offerPackages(host, ["cron"]);
  // The machine has it too, and none of the machine's services run in a host.
  await host.sh("dpkg --purge --force-depends cron");
  await host.sh("apt-get install -y cron; touch /run/volatile");
  expect(await host.sh("systemctl is-active cron")).toBe("active\n");

  await host.reboot();
  expect(await host.sh("test ! -e /run/volatile; systemctl is-active cron")).toBe("active\n");

  await host.cutPower();
  await host.boot();
  expect(await host.sh("systemctl is-active cron")).toBe("active\n");
});
