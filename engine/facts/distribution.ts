import { existsSync } from "node:fs";
import { readIfThere, settingsOf } from "./reading.ts";
import { quickTopic, slowTopic } from "./topic.ts";

/** By the ID in os-release: the name and the family that Ansible gives. */
const KNOWN = new Map<string, [name: string, family: string]>([
  ["debian", ["Debian", "Debian"]],
  ["raspbian", ["Debian", "Debian"]],
  ["ubuntu", ["Ubuntu", "Debian"]],
  ["linuxmint", ["Linux Mint", "Debian"]],
  ["devuan", ["Devuan", "Debian"]],
  ["kali", ["Kali", "Debian"]],
  ["rhel", ["RedHat", "RedHat"]],
  ["centos", ["CentOS", "RedHat"]],
  ["fedora", ["Fedora", "RedHat"]],
  ["rocky", ["Rocky", "RedHat"]],
  ["almalinux", ["AlmaLinux", "RedHat"]],
  ["ol", ["OracleLinux", "RedHat"]],
  ["amzn", ["Amazon", "RedHat"]],
  ["suse", ["SuSE", "Suse"]],
  ["sles", ["SLES", "Suse"]],
  ["opensuse-leap", ["openSUSE Leap", "Suse"]],
  ["opensuse-tumbleweed", ["openSUSE Tumbleweed", "Suse"]],
  ["arch", ["Archlinux", "Archlinux"]],
  ["alpine", ["Alpine", "Alpine"]],
  ["gentoo", ["Gentoo", "Gentoo"]],
  ["flatcar", ["Flatcar", "Flatcar"]],
]);

/** By ID: the file that has what os-release leaves out, such as the point release. */
const RELEASE_FILES = new Map([
  ["debian", "/etc/debian_version"],
  ["raspbian", "/etc/debian_version"],
  ["centos", "/etc/centos-release"],
]);

/** By family, since a host may carry another family's tools. */
const PACKAGE_MANAGERS = new Map([
  ["Debian", "apt"],
  ["RedHat", "dnf"],
  ["Suse", "zypper"],
  ["Archlinux", "pacman"],
  ["Alpine", "apk"],
  ["Gentoo", "portage"],
]);

type Name =
  "distribution" | `distribution_${"version" | "major_version" | "release"}` | "os_family";

type Distribution = Record<Name, string> & { distribution_minor_version?: string };

export const distribution = quickTopic(
  [
    "distribution",
    "distribution_version",
    "distribution_major_version",
    "distribution_minor_version",
    "distribution_release",
    "os_family",
    "pkg_mgr",
  ],
  () => {
    const facts = readDistribution(readIfThere);
    const { distribution_minor_version, os_family } = facts;
    return { ...facts, distribution_minor_version, pkg_mgr: packageManager(os_family) };
  },
);

export function readDistribution(read: (path: string) => string): Distribution {
  const osRelease = read("/etc/os-release") || read("/usr/lib/os-release");
  const path = RELEASE_FILES.get(settingsOf(osRelease).get("ID") ?? "");
  const releaseFile = path === undefined ? "" : read(path);
  const facts = describeDistribution(osRelease, releaseFile);

  // Ansible has a minor version for these two alone.
  const minor =
    facts.distribution === "Amazon"
      ? (facts.distribution_version.split(".")[1] ?? "NA")
      : facts.distribution === "Debian" && /\d+\.(\d+)/.exec(releaseFile)?.[1];
  return minor ? { ...facts, distribution_minor_version: minor } : facts;
}

export function describeDistribution(osRelease: string, releaseFile: string): Record<Name, string> {
  const fields = settingsOf(osRelease);
  const id = fields.get("ID") ?? "linux";
  const name = KNOWN.get(id)?.[0] ?? fields.get("NAME") ?? id.charAt(0).toUpperCase() + id.slice(1);
  const relative = [id, ...(fields.get("ID_LIKE")?.split(" ") ?? [])].find((it) => KNOWN.has(it));
  const family = KNOWN.get(relative ?? id)?.[1] ?? name;

  const hasPointRelease = id === "debian" || id === "centos";
  const pointRelease = hasPointRelease ? /\d+\.\d+/.exec(releaseFile)?.[0] : undefined;
  const version = pointRelease ?? fields.get("VERSION_ID") ?? "NA";
  return {
    distribution: name,
    distribution_version: version,
    distribution_major_version: version.replace(/\..*/, ""),
    distribution_release: releaseName(fields, family, version),
    os_family: family,
  };
}

function releaseName(fields: Map<string, string>, family: string, version: string): string {
  if (fields.get("NAME") === "CentOS Stream") return "Stream";
  if (family === "Suse") {
    const withoutServicePack = fields.get("ID")?.startsWith("opensuse") ? "" : "0";
    return version.split(".")[1] ?? withoutServicePack;
  }
  const inBrackets = /\((\D+)\)/.exec(fields.get("VERSION") ?? "")?.[1];
  return fields.get("VERSION_CODENAME") ?? fields.get("UBUNTU_CODENAME") ?? inBrackets ?? "NA";
}

function packageManager(family: string): string {
  const manager = PACKAGE_MANAGERS.get(family) ?? "unknown";
  const hasOnlyYum = manager === "dnf" && !existsSync("/usr/bin/dnf") && existsSync("/usr/bin/yum");
  return hasOnlyYum ? "yum" : manager;
}

export const lsb = slowTopic(["lsb"], async (probe) => {
  const { rc, stdout } = await probe.run(["lsb_release", "-a"]);
  const printed = settingsOf(rc === 0 ? stdout : "", ":");
  const written = settingsOf(readIfThere("/etc/lsb-release"));
  const release = printed.get("Release") ?? written.get("DISTRIB_RELEASE");
  return {
    lsb: {
      id: printed.get("Distributor ID") ?? written.get("DISTRIB_ID"),
      description: printed.get("Description") ?? written.get("DISTRIB_DESCRIPTION"),
      release,
      codename: printed.get("Codename") ?? written.get("DISTRIB_CODENAME"),
      major_release: release?.replace(/\..*/, ""),
    },
  };
});
