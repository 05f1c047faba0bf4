// How distributions say that a reboot is required. A boot clears each sign, so none causes a second.
import { existsSync, lstatSync, readdirSync } from "node:fs";
import type { Host } from "../../engine/module/index.ts";
import { attempt, toolFailure } from "../packaging/running.ts";
import { locate } from "../paths/locate.ts";
import { textIfThere } from "../system/text-files.ts";
import { hasTool } from "../system/tools.ts";
import { bootedAt } from "./this-boot.ts";

/** Debian's and SUSE's. */
const MARKS = ["/run/reboot-required", "/run/reboot-needed"];
const RPM_FOLDERS = ["/usr/lib/sysimage/rpm", "/var/lib/rpm"];
const RPM_DATABASES = ["rpmdb.sqlite", "Packages"];
/** What Red Hat's `needs-restarting -r` looks at. That is a plugin, which many hosts lack. */
const CORE_RPMS = [
  ...["kernel", "kernel-core", "kernel-rt", "linux-firmware", "microcode_ctl"],
  ...["glibc", "systemd", "dbus", "dbus-broker", "dbus-daemon"],
];

/** Says why the host needs a reboot, if it does. */
export async function reasonToReboot(host: Host): Promise<string | undefined> {
  const mark = MARKS.find((path) => locate(path, host, { follow: true }).exists);
  if (mark !== undefined) {
    const packages = new Set(textIfThere(`${mark}.pkgs`)?.match(/\S+/g));
    return `${mark} exists${packages.size > 0 ? `, for ${[...packages].join(", ")}` : ""}`;
  }
  const since = bootedAt();
  const fresh = new Set([...kernelsSince(since), ...(await rpmsSince(since, host))]);
  return fresh.size > 0 ? `installed since the boot: ${[...fresh].join(", ")}` : undefined;
}

/** Debian marks a new kernel only where unattended-upgrades is installed. */
function kernelsSince(since: number): string[] {
  const names = existsSync("/boot") ? readdirSync("/boot") : [];
  return names
    .filter((name) => /^vmlinu[xz]-/.test(name))
    .map((name) => `/boot/${name}`)
    .filter((path) => lstatSync(path).ctimeMs > since);
}

async function rpmsSince(since: number, host: Host): Promise<string[]> {
  // Asked where it has no database, as on Debian, rpm would make one.
  const folder = RPM_FOLDERS.find((it) =>
    RPM_DATABASES.some((name) => existsSync(`${it}/${name}`)),
  );
  if (folder === undefined || !hasTool("rpm")) return [];
  const format = ["--queryformat", "%{NAME} %{INSTALLTIME}\\n"];
  const query = ["rpm", "--dbpath", folder, "--query", ...format, ...CORE_RPMS];
  const result = await attempt(query, host);
  // Its exit status counts the names that it did not find.
  if (/^error:/m.test(result.stderr)) throw toolFailure("rpm", result);
  return Array.from(result.stdout.matchAll(/^(\S+) (\d+)$/gm))
    .filter(([, , seconds]) => 1000 * Number(seconds) > since)
    .map(([, name = ""]) => name);
}
