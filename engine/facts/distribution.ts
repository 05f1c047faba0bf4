import { existsSync } from "node:fs";
import { defineTopic, readIfThere } from "./topic.ts";

/** By the ID in os-release: the name and the family that Ansible gives. */
const KNOWN = new Map<string, [name: string, family: string]>([
  ["debian", ["Debian", "Debian"]],
  ["raspbian", ["Debian", "Debian"]],
  ["ubuntu", ["Ubuntu", "Debian"]],
  ["linuxmint", ["Linux Mint", "Debian"]],
  ["rhel", ["RedHat", "RedHat"]],
  ["centos", ["CentOS", "RedHat"]],
  ["fedora", ["Fedora", "RedHat"]],
  ["rocky", ["Rocky", "RedHat"]],
  ["almalinux", ["AlmaLinux", "RedHat"]],
  ["ol", ["OracleLinux", "RedHat"]],
  ["amzn", ["Amazon", "RedHat"]],
  ["sles", ["SLES", "Suse"]],
  ["opensuse-leap", ["openSUSE Leap", "Suse"]],
  ["opensuse-tumbleweed", ["openSUSE Tumbleweed", "Suse"]],
  ["arch", ["Archlinux", "Archlinux"]],
  ["alpine", ["Alpine", "Alpine"]],
  ["gentoo", ["Gentoo", "Gentoo"]],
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

export const distribution = defineTopic(
  [
    "distribution",
    "distribution_version",
    "distribution_major_version",
    "distribution_release",
    "os_family",
    "pkg_mgr",
  ],
  () => {
    const release = readIfThere("/etc/os-release") || readIfThere("/usr/lib/os-release");
    const facts = describeDistribution(release, readIfThere("/etc/debian_version"));
    const manager = PACKAGE_MANAGERS.get(facts.os_family) ?? "unknown";
    const hasOnlyYum =
      manager === "dnf" && !existsSync("/usr/bin/dnf") && existsSync("/usr/bin/yum");
    return { ...facts, pkg_mgr: hasOnlyYum ? "yum" : manager };
  },
);

type Name =
  "distribution" | `distribution_${"version" | "major_version" | "release"}` | "os_family";

export function describeDistribution(
  osRelease: string,
  debianVersion: string,
): Record<Name, string> {
  const field = (name: string): string | undefined =>
    new RegExp(`^${name}=(["']?)(.+)\\1$`, "m").exec(osRelease)?.[2];

  const id = field("ID") ?? "linux";
  const name = KNOWN.get(id)?.[0] ?? id.charAt(0).toUpperCase() + id.slice(1);
  const relative = [id, ...(field("ID_LIKE")?.split(" ") ?? [])].find((like) => KNOWN.has(like));
  // Debian's os-release leaves out the point release.
  const pointRelease = id === "debian" ? /^\d+\.\d+/.exec(debianVersion)?.[0] : undefined;
  const version = pointRelease ?? field("VERSION_ID") ?? "NA";
  const codename = field("VERSION_CODENAME") ?? /\((.+)\)/.exec(field("VERSION") ?? "")?.[1];
  return {
    distribution: name,
    distribution_version: version,
    distribution_major_version: version.replace(/\..*/, ""),
    distribution_release: codename ?? "NA",
    os_family: KNOWN.get(relative ?? id)?.[1] ?? name,
  };
}
