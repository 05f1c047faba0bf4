import { existsSync } from "node:fs";
import * as os from "node:os";
import type { ValueMap } from "../../apis/values/value.ts";
import { readIfThere } from "./reading.ts";
import { quickTopic, slowTopic } from "./topic.ts";

const X86_USERSPACE = new Map([
  ["x64", "x86_64"],
  ["ia32", "i386"],
]);

export const platform = quickTopic(
  [
    "hostname",
    "nodename",
    "system",
    "kernel",
    "kernel_version",
    "machine",
    "architecture",
    "userspace_bits",
    "userspace_architecture",
    "service_mgr",
  ],
  () => ({
    hostname: os.hostname().replace(/\..*/, ""),
    nodename: os.hostname(),
    system: os.type(),
    kernel: os.release(),
    kernel_version: os.version(),
    machine: os.machine(),
    architecture: os.machine().replace(/^i[3-6]86$/, "i386"),
    userspace_bits: /64|s390x/.test(process.arch) ? "64" : "32",
    userspace_architecture: X86_USERSPACE.get(process.arch),
    service_mgr: serviceManager(),
  }),
);

const MANAGER_BY_INIT = new Map([
  ["systemd", "systemd"],
  ["openrc-init", "openrc"],
  ["runit", "runit"],
  ["runit-init", "runit"],
  ["procd", "openwrt_init"],
]);

/** In a container the first process may be any program, and is then no guide. */
export function serviceManager(): string {
  const byInit = MANAGER_BY_INIT.get(readIfThere("/proc/1/comm"));
  if (byInit !== undefined) return byInit;
  if (existsSync("/run/systemd/system")) return "systemd";
  if (existsSync("/sbin/openrc")) return "openrc";
  return existsSync("/etc/init.d") ? "sysvinit" : "service";
}

export const machineId = quickTopic(
  ["machine_id"],
  () => ({
    machine_id:
      readIfThere("/var/lib/dbus/machine-id") || readIfThere("/etc/machine-id") || undefined,
  }),
  { isPrivate: true },
);

/** Private, since installers and boot loaders put passwords there. */
export const commandLine = quickTopic(
  ["cmdline", "proc_cmdline"],
  () => describeCommandLine(readIfThere("/proc/cmdline")),
  { isPrivate: true },
);

/** Of a repeated parameter, `cmdline` has the last value and `proc_cmdline` has all. */
export function describeCommandLine(text: string): Record<"cmdline" | "proc_cmdline", ValueMap> {
  const given = new Map<string, (string | true)[]>();
  for (const [, name = "", value] of text.matchAll(/([^\s=]+)(?:=((?:"[^"]*"|\S)*))?/g)) {
    given.set(name, [...(given.get(name) ?? []), value ?? true]);
  }
  const cmdline: ValueMap = new Map();
  const proc_cmdline: ValueMap = new Map();
  for (const [name, values] of given) {
    const last = values.at(-1) ?? true;
    cmdline.set(name, last);
    proc_cmdline.set(name, values.length > 1 && last !== true ? values : last);
  }
  return { cmdline, proc_cmdline };
}

const DESCRIBE_PYTHON = `
import importlib.util, platform, sys
has_ssl = importlib.util.find_spec("_ssl") is not None
print(platform.python_version(), sys.implementation.name, has_ssl, *sys.version_info, sys.executable)`;

/** Unlisted, as tend needs no Python and a host may have none. */
export const python = slowTopic(
  ["python", "python_version"],
  async (probe) => {
    const describeWith = (program: string): Promise<string | undefined> =>
      probe.outputIfInstalled([program, "-I", "-B", "-c", DESCRIBE_PYTHON]);
    const output =
      (await describeWith("python3")) ?? (await describeWith("/usr/libexec/platform-python"));
    if (output === undefined) return { python: undefined, python_version: undefined };

    const [python_version, type, hasSsl, ...rest] = output.trim().split(" ");
    const parts = rest.slice(0, 5).map((part) => (/^\d+$/.test(part) ? BigInt(part) : part));
    const [major, minor, micro, releaselevel, serial] = parts;
    return {
      python_version,
      python: {
        version: { major, minor, micro, releaselevel, serial },
        version_info: parts,
        executable: rest.slice(5).join(" "),
        has_sslcontext: hasSsl === "True",
        type,
      },
    };
  },
  { isUnlisted: true },
);
