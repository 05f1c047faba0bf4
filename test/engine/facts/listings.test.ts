// Package and service managers that a Debian machine without systemd lacks, by what they print.
import { expect, test } from "vitest";
import * as packages from "../../../engine/facts/packages.ts";
import { listDebianPackages } from "../../../engine/facts/packages-debian.ts";
import { Probe } from "../../../engine/facts/probe.ts";
import { listUnits } from "../../../engine/facts/services.ts";

/** Answers a command with the text of the first key that it starts with. */
function hostThatPrints(outputs: Record<string, string>) {
  const probe = new Probe("test", {});
  probe.run = async (argv) => {
    const key = Object.keys(outputs).find((start) => argv.join(" ").startsWith(start));
    return { rc: key ? 0 : 100, stdout: outputs[key] ?? "", stderr: "", isCut: false };
  };
  return probe;
}

test("rpm", async () => {
  const rpm = "demo 1.2 3.el9 2 noarch\ngpg-pubkey fd431d51 4ae0493b (none) (none)\n";
  expect(await packages.listRpmPackages(hostThatPrints({ rpm }))).toEqual([
    { name: "demo", version: "1.2", release: "3.el9", epoch: 2, arch: "noarch", source: "rpm" },
    expect.objectContaining({ name: "gpg-pubkey", epoch: null, arch: null }),
  ]);
});

test("apk", async () => {
  const apk = "ca-certificates-bundle-20240226-r0\n";
  expect(await packages.listAlpinePackages(hostThatPrints({ apk }))).toEqual([
    { name: "ca-certificates-bundle", version: "20240226", release: "r0", source: "apk" },
  ]);
});

test("pacman", async () => {
  const pacman = `Name            : bare
Version         : 1:2-1
Architecture    : any
Provides        : None

Name            : demo
Provides        : libd.so=1-64  sh
Optional Deps   : a: b
                  Name: d
`;
  expect(await packages.listArchPackages(hostThatPrints({ pacman }))).toMatchObject([
    { name: "bare", version: "1:2-1", arch: "any", provides: null, source: "pacman" },
    { name: "demo", provides: ["libd.so", "sh"] },
  ]);
});

test("dpkg, with a second architecture, a removed package and apt out of order", async () => {
  const rows = `installed dpkg 1.21 amd64 admin
installed libc6 2.36 i386 libs
unpacked tzdata 2024a all
config-files nginx 1.22 amd64 httpd`;
  expect(await listDebianPackages(hostThatPrints({ "dpkg-query": rows }))).toMatchObject([
    { name: "dpkg", version: "1.21", category: "admin", origin: undefined },
    { name: "libc6:i386", arch: "i386" },
    { name: "tzdata", category: "" },
  ]);
});

test("systemd", async () => {
  const host = hostThatPrints({
    "systemctl list-units": `ssh.service loaded active running OpenBSD Secure Shell server
getty@tty1.service loaded active running Getty on tty1
once.service loaded active exited Has failed before
broken.service loaded failed failed Broken
gone.service not-found inactive dead gone.service`,
    "systemctl list-unit-files": `broken.service enabled enabled
getty@.service enabled enabled
idle.service disabled enabled
once.service static -
ssh.service enabled enabled
sshd.service alias -`,
    "systemctl show --property=ActiveState --value -- idle.service sshd.service":
      "inactive\n\nactive\n",
  });
  const units = await listUnits(host);
  expect(units.map(({ name, state, status }) => `${name} ${state} ${status}`)).toEqual([
    "ssh.service running enabled",
    "getty@tty1.service running active",
    "once.service stopped static",
    "broken.service stopped failed",
    "gone.service stopped not-found",
    "getty@.service unknown enabled",
    "idle.service inactive disabled",
    "sshd.service active alias",
  ]);
});
