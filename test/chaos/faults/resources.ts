import { spawn } from "node:child_process";
import { existsSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runTool } from "../../../cli/dev/host/tools.ts";
import { SKEW_FILE } from "../host/preparing.ts";
import { DISK_BYTES } from "../testbed.ts";
import type { Fault } from "./fault.ts";

export const STARVED_CORES = 0.25;
const PERIOD_US = 100_000;
const BUSY_LOOPS = 3;

/** The node's data folder has its store, its journal and its log. */
export const fullDisk: Fault = ({ testbed, node }) => {
  const { folder } = testbed.node(node).home;
  const { blocks, bsize } = statfsSync(folder);
  if (blocks * bsize !== DISK_BYTES) throw new Error(`${folder} is not a disk of its own`);
  const ballast = join(folder, "ballast");
  runTool(["sh", "-c", `head -c ${DISK_BYTES} /dev/zero > "$0" || true`, ballast]);
  return { mend: () => rmSync(ballast) };
};

/** The whole host is held to a quarter of a core, which its daemon shares with busy loops. */
export const starve: Fault = ({ testbed, node, forMs }) => {
  const { host } = testbed.node(node);
  const limit = (quota: number | undefined) => {
    const settings = {
      "cpu.cfs_quota_us": `${quota ?? -1}`,
      "cpu.max": `${quota ?? "max"} ${PERIOD_US}`,
    };
    const known = host.cgroup.folders
      .flatMap((folder) => Object.entries(settings).map(([name, to]) => [join(folder, name), to]))
      .filter(([file]) => existsSync(file!));
    for (const [file, to] of known) writeFileSync(file!, to!);
    return known.length > 0;
  };
  if (!limit(STARVED_CORES * PERIOD_US))
    throw new Error(`${node}'s cgroup has no controller for the CPU`);

  // They end by themselves, or with the host.
  const loop = `timeout ${forMs / 1000} sh -c 'while :; do :; done' &`;
  const [program = "", ...args] = host.command(["sh", "-c", `${loop.repeat(BUSY_LOOPS)} wait`]);
  spawn(program, args, { stdio: "ignore" }).unref();
  return { mend: () => void limit(undefined) };
};

export const skew: Fault = ({ testbed, node, skewMs }) => {
  const set = (to: number) => writeFileSync(testbed.pathIn(node, SKEW_FILE), `${to}`);
  set(skewMs);
  return { mend: () => set(0) };
};
