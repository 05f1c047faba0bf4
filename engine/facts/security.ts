import { existsSync } from "node:fs";
import { readIfThere, settingsOf } from "./reading.ts";
import { quickTopic, type Fact, type Facts } from "./topic.ts";

export const security = quickTopic(["selinux", "apparmor", "fips"], () => ({
  selinux: describeSelinux(readIfThere),
  apparmor: { status: existsSync("/sys/kernel/security/apparmor") ? "enabled" : "disabled" },
  fips: readIfThere("/proc/sys/crypto/fips_enabled") === "1",
}));

export function describeSelinux(read: (path: string) => string): Fact {
  const enforce = read("/sys/fs/selinux/enforce");
  const config = settingsOf(read("/etc/selinux/config"));
  if (enforce === "" || config.size === 0) return { status: "disabled" };
  return {
    status: "enabled",
    policyvers: Number(read("/sys/fs/selinux/policyvers")) || "unknown",
    config_mode: config.get("SELINUX")?.toLowerCase() ?? "unknown",
    mode: enforce === "1" ? "enforcing" : "permissive",
    type: config.get("SELINUXTYPE") ?? "targeted",
  };
}

const KEY_KINDS = ["dsa", "rsa", "ecdsa", "ed25519"];
const keyFact = (kind: string): string => `ssh_host_key_${kind}_public`;

export const hostKeys = quickTopic(
  KEY_KINDS.flatMap((kind) => [keyFact(kind), `${keyFact(kind)}_keytype`]),
  () => {
    const facts: Facts = {};
    for (const kind of KEY_KINDS) {
      const [type, key] = readIfThere(`/etc/ssh/ssh_host_${kind}_key.pub`).split(/\s+/);
      if (key === undefined) continue;
      facts[keyFact(kind)] = key;
      facts[`${keyFact(kind)}_keytype`] = type;
    }
    return facts;
  },
);
