import { existsSync } from "node:fs";
import * as os from "node:os";
import { MiB } from "../../apis/limits.ts";
import { defineTopic, readIfThere } from "./topic.ts";

export const platform = defineTopic(
  [
    "hostname",
    "nodename",
    "system",
    "kernel",
    "kernel_version",
    "machine",
    "architecture",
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
    service_mgr: serviceManager(),
  }),
);

function serviceManager(): string {
  if (existsSync("/run/systemd/system")) return "systemd";
  if (existsSync("/sbin/openrc")) return "openrc";
  return existsSync("/etc/init.d") ? "sysvinit" : "service";
}

export const hardware = defineTopic(["processor_vcpus", "processor_nproc", "memtotal_mb"], () => ({
  processor_vcpus: readIfThere("/proc/stat").match(/^cpu\d/gm)?.length ?? os.availableParallelism(),
  processor_nproc: os.availableParallelism(),
  memtotal_mb: Math.floor(os.totalmem() / MiB),
}));

export const user = defineTopic(
  ["user_id", "user_uid", "user_gid", "user_dir", "user_shell"],
  () => {
    const { username, uid, gid, homedir, shell } = account();
    return {
      user_id: username,
      user_uid: uid,
      user_gid: gid,
      user_dir: homedir,
      user_shell: shell,
    };
  },
);

function account(): os.UserInfo<string> {
  try {
    return os.userInfo();
  } catch {
    // Containers often run as an id that has no entry in /etc/passwd.
    const [uid, gid] = [process.geteuid?.() ?? 0, process.getegid?.() ?? 0];
    return { username: String(uid), uid, gid, homedir: "/", shell: "/bin/sh" };
  }
}

export const environment = defineTopic(["env"], () => ({
  env: Object.fromEntries(Object.entries(process.env).map(([name, value]) => [name, value ?? ""])),
}));
