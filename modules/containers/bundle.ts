// Runs a container that has no image, from an OCI bundle in its berth.
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { Problem } from "../../apis/problem.ts";
import type { Host } from "../../engine/module/index.ts";
import type { Berth } from "../programs/berth.ts";
import { containerRuntime } from "../programs/runtimes.ts";
import { hasSystemd, PID_FILE } from "../programs/supervisor.ts";
import { textIfThere } from "../system/text-files.ts";
import { hasTool, runTool } from "../system/tools.ts";
import { shellInit } from "./init.ts";
import { isPath, LOWEST_PORT } from "./network.ts";
import { isWithin, makeRoot, mountsWith } from "./root.ts";
import { seccompFilter } from "./seccomp.ts";
import { MOST_PROCESSES, TMP_BYTES, type Blueprint } from "./settings.ts";
import type { ContainerSettings, Mount } from "./settings.ts";

const INIT = "/dev/init";
const PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
const CPU_PERIOD_US = 100_000;
/** In the berth. Another runtime may have been installed by the time that it is removed. */
const RUNTIME_FILE = "runtime";

const OWN_FILE_SYSTEMS = [
  ["/proc", "proc", "nosuid,noexec,nodev"],
  ["/dev", "tmpfs", "nosuid,mode=755,size=1m"],
  ["/dev/pts", "devpts", "nosuid,noexec,newinstance,ptmxmode=0666,mode=0620"],
  ["/dev/shm", "tmpfs", `nosuid,noexec,nodev,mode=1777,size=${TMP_BYTES}`],
  ["/sys", "sysfs", "nosuid,noexec,nodev,ro"],
  ["/sys/fs/cgroup", "cgroup", "nosuid,noexec,nodev,ro"],
  ["/tmp", "tmpfs", `nosuid,nodev,mode=1777,size=${TMP_BYTES}`],
] as const;

/** They are bound from the host, because crun fails where it may make no device nodes. */
const DEVICES = ["null", "zero", "full", "random", "urandom", "tty"].map((name) => `/dev/${name}`);

const MASKED = [
  ...["/proc/acpi", "/proc/kcore", "/proc/keys", "/proc/latency_stats", "/proc/sched_debug"],
  ...["/proc/scsi", "/proc/timer_list", "/sys/firmware", "/sys/devices/virtual/powercap"],
];
const READ_ONLY = ["/proc/bus", "/proc/fs", "/proc/irq", "/proc/sys", "/proc/sysrq-trigger"];

export function requireRuntime(): string {
  const runtime = containerRuntime();
  if (runtime !== undefined) return runtime;
  throw new Problem({
    code: "NotFound",
    message: "a container needs crun or runc, and this host has neither",
    remedy: "Install one in an earlier step, as tend/role-work does.",
  });
}

export function bundleCommand(berth: Berth, blueprint: Blueprint): string[] {
  const runtime = requireRuntime();
  berth.put(RUNTIME_FILE, runtime);
  makeRoot(berth.path("root"), blueprint.user);
  berth.put("config.json", JSON.stringify(configOf(berth, blueprint)));
  const run = ["run", "--bundle", berth.folder, "--pid-file", berth.path(PID_FILE)];
  return [...invocationOf(runtime), ...run, berth.uniqueName];
}

/** A runtime cleans up after a container that ends, unless it was killed itself. */
export async function deleteBundle(berth: Berth, host: Host): Promise<void> {
  const runtime = textIfThere(berth.path(RUNTIME_FILE));
  if (!runtime || !hasTool(runtime)) return;
  await runTool([...invocationOf(runtime), "delete", "--force", berth.uniqueName], host);
}

function invocationOf(runtime: string): string[] {
  return systemdOwnsCgroups() ? [runtime, "--systemd-cgroup"] : [runtime];
}

/** Version 2 has one tree, in which only one program may make changes. */
function systemdOwnsCgroups(): boolean {
  return isCgroup2() && hasSystemd();
}

function isCgroup2(): boolean {
  return existsSync("/sys/fs/cgroup/cgroup.controllers");
}

function configOf(berth: Berth, { settings, hostname, user, network }: Blueprint): object {
  const env = new Map([["PATH", PATH], ["HOME", "/tmp"], ...settings.env]);
  const init = { source: shellInit(berth), target: INIT, writable: false };
  const binds = [init, ...mountsWith(settings.mounts)];
  const name = berth.uniqueName;
  return {
    ociVersion: "1.0.2",
    hostname,
    root: { path: "root", readonly: true },
    process: {
      // Through the shell, as the state folder's file system may be noexec.
      args: ["/bin/sh", INIT, "--", ...settings.command],
      cwd: settings.cwd ?? "/",
      env: Array.from(env, ([variable, value]) => `${variable}=${value}`),
      user: { uid: user.uid, gid: user.gid },
      capabilities: { bounding: [], effective: [], inheritable: [], permitted: [], ambient: [] },
      noNewPrivileges: true,
    },
    mounts: [...OWN_FILE_SYSTEMS.map(ownFileSystem), ...DEVICES.map(device), ...binds.map(bind)],
    linux: {
      namespaces: namespacesOn(network),
      sysctl: network === "none" ? { [LOWEST_PORT]: "0" } : {},
      cgroupsPath: systemdOwnsCgroups() ? `system.slice:container:${name}` : `/${name}`,
      resources: resourcesOf(settings),
      seccomp: seccompFilter(),
      maskedPaths: [...MASKED, ...stateFolderAmong(binds, berth)],
      readonlyPaths: READ_ONLY,
    },
  };
}

function ownFileSystem([destination, type, options]: (typeof OWN_FILE_SYSTEMS)[number]): object {
  return { destination, type, source: type, options: options.split(",") };
}

function device(path: string): object {
  return { destination: path, type: "bind", source: path, options: ["bind", "nosuid", "ro"] };
}

function bind({ source, target, writable }: Mount): object {
  const options = ["bind", "nosuid", "nodev", writable ? "rw" : "ro"];
  return { destination: target, type: "bind", source, options };
}

function namespacesOn(network: string): object[] {
  const own = ["pid", "ipc", "uts", "mount", "cgroup"].map((type) => ({ type }));
  if (network === "host") return own;
  return [...own, { type: "network", path: isPath(network) ? network : undefined }];
}

function resourcesOf({ memoryBytes, cores }: ContainerSettings): object {
  // `swap` is the limit on both together, which not every kernel with version 1 counts.
  const countsSwap = isCgroup2() || existsSync("/sys/fs/cgroup/memory/memory.memsw.limit_in_bytes");
  const noSwap = countsSwap ? { swap: memoryBytes } : { swappiness: 0 };
  return {
    devices: [{ allow: false, access: "rwm" }],
    pids: { limit: MOST_PROCESSES },
    ...(memoryBytes && { memory: { limit: memoryBytes, ...noSwap } }),
    ...(cores && { cpu: { quota: Math.round(cores * CPU_PERIOD_US), period: CPU_PERIOD_US } }),
  };
}

/** It may have been put under /opt or /usr. */
function stateFolderAmong(binds: Mount[], berth: Berth): string[] {
  const folder = dirname(dirname(berth.folder));
  const isShown = binds.some((it) => it.source === it.target && isWithin(it.source, folder));
  return isShown ? [folder] : [];
}
