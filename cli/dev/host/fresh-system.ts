// What makes a view of this machine into a fresh host: its own identity, and none of the machine's duties.
import { randomBytes } from "node:crypto";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import { userConfigPath } from "../../../client/contexts.ts";
import type { Disk } from "./disk.ts";

const UNIT_FOLDERS = ["/lib/systemd/system", "/usr/local/lib/systemd/system"];
const GENERATOR_FOLDER = "/lib/systemd/system-generators";
const BOOT_TARGETS = /^(basic|graphical|multi-user|paths|sockets|sysinit|timers)\.target\.wants$/;

/** Of the units that packages start at boot, those that a host keeps. */
const KEPT_UNITS = [
  "dbus.service",
  "dbus.socket",
  "systemd-journal-flush.service",
  "systemd-journald-dev-log.socket",
  "systemd-journald.service",
  "systemd-journald.socket",
  "systemd-sysctl.service",
  "systemd-tmpfiles-setup.service",
  "systemd-user-sessions.service",
];
const KEPT_GENERATORS = ["systemd-fstab-generator", "systemd-sysv-generator"];

const HIDDEN = [
  "/etc/crypttab",
  "/etc/rc.local",
  "/etc/tend",
  "/root/.config/tend",
  "/usr/sbin/policy-rc.d", // With it, as in container images, packages start no services.
  "/var/lib/dbus/machine-id",
  "/var/lib/man-db/auto-update", // With it, each package waits for the manuals to be indexed.
  "/var/lib/systemd/linger",
  "/var/lib/tend",
  "/var/log/journal",
];
const EMPTIED = ["/etc/systemd/system", "/var/spool/cron/crontabs"];

export interface Identity {
  name: string;
  /** The hosts that it knows by name, itself among them. */
  addresses: Record<string, string>;
  nameServer: string;
}

export function makeFresh(disk: Disk, identity: Identity, hidden: string[]): void {
  disk.hide([
    ...HIDDEN,
    ...EMPTIED.flatMap((folder) => entries(folder)),
    ...startedAtBoot(),
    dirname(userConfigPath()),
    ...hidden,
  ]);
  for (const name of names(GENERATOR_FOLDER).filter((name) => !KEPT_GENERATORS.includes(name))) {
    disk.link(`/etc/systemd/system-generators/${name}`, "/dev/null");
  }

  const hosts = Object.entries(identity.addresses).map(([name, ip]) => `${ip}\t${name}\n`);
  disk.write("/etc/hosts", ["127.0.0.1\tlocalhost\n", "::1\tlocalhost\n", ...hosts].join(""));
  disk.write("/etc/hostname", `${identity.name}\n`);
  disk.write("/etc/machine-id", `${randomBytes(16).toString("hex")}\n`, 0o444);
  disk.write("/etc/resolv.conf", `nameserver ${identity.nameServer}\n`);
  disk.write("/etc/fstab", "");
  // The usual rule empties /tmp at boot, which here would mean a whiteout for each of the machine's files.
  disk.write("/etc/tmpfiles.d/tmp.conf", "d /tmp 1777 root root -\nd /var/tmp 1777 root root -\n");
}

function startedAtBoot(): string[] {
  const wants = UNIT_FOLDERS.flatMap((folder) =>
    entries(folder, (name) => BOOT_TARGETS.test(name)),
  );
  const runLevels = entries("/etc", (name) => /^rc[1-5S]\.d$/.test(name));
  return [
    ...wants.flatMap((folder) => entries(folder, (name) => !KEPT_UNITS.includes(name))),
    ...runLevels.flatMap((folder) => entries(folder, (name) => name.startsWith("S"))),
  ];
}

function entries(folder: string, isWanted: (name: string) => boolean = () => true): string[] {
  return names(folder)
    .filter(isWanted)
    .map((name) => join(folder, name));
}

function names(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}
