import { availableParallelism } from "node:os";
import { readIfThere, settingsOf } from "./reading.ts";
import { quickTopic, type QuickTopic } from "./topic.ts";

export const processors = quickTopic(
  [
    "processor",
    "processor_count",
    "processor_cores",
    "processor_threads_per_core",
    "processor_vcpus",
    "processor_nproc",
  ],
  () => ({
    ...describeProcessors(readIfThere("/proc/cpuinfo")),
    processor_nproc: availableParallelism(),
  }),
);

type Count = `processor_${"count" | "cores" | "threads_per_core" | "vcpus"}`;

/** Where the kernel names no sockets, as on ARM, each processor counts as one. */
export function describeProcessors(info: string): Record<Count, number> & { processor: string[] } {
  const valuesOf = (keys: string): string[] => {
    const lines = info.matchAll(new RegExp(`^(?:${keys})[ \\t]*:(.*)$`, "gm"));
    return Array.from(lines, ([, value = ""]) => value.trim());
  };
  const vcpus = valuesOf("processor").length || availableParallelism();
  const cores = Number(valuesOf("cpu cores")[0]) || 1;
  return {
    processor: valuesOf("[Pp]rocessor|vendor_id|Vendor|model name|cpu"),
    processor_count: new Set(valuesOf("physical id")).size || vcpus,
    processor_cores: cores,
    processor_threads_per_core: Math.floor(Number(valuesOf("siblings")[0]) / cores) || 1,
    processor_vcpus: vcpus,
  };
}

export const memory = quickTopic(
  ["memtotal_mb", "memfree_mb", "swaptotal_mb", "swapfree_mb", "memory_mb"],
  () => {
    const info = settingsOf(readIfThere("/proc/meminfo"), ":");
    const mb = (name: string): number => Math.floor(parseInt(info.get(name) ?? "0") / 1024);
    const [total, free] = [mb("MemTotal"), mb("MemFree")];
    const swap = { total: mb("SwapTotal"), free: mb("SwapFree") };
    const reclaimable = free + mb("Cached") + mb("Buffers");
    return {
      memtotal_mb: total,
      memfree_mb: free,
      swaptotal_mb: swap.total,
      swapfree_mb: swap.free,
      memory_mb: {
        real: { total, used: total - free, free },
        nocache: { free: reclaimable, used: total - reclaimable },
        swap: { ...swap, used: swap.total - swap.free, cached: mb("SwapCached") },
      },
    };
  },
);

export function readFirmware(name: string): string {
  return readIfThere(`/sys/devices/virtual/dmi/id/${name}`);
}

export const firmware = firmwareTopic([
  "system_vendor",
  "product_name",
  "product_version",
  ...["bios_vendor", "bios_version", "bios_date"],
  ...["board_vendor", "board_name", "board_version", "board_asset_tag"],
  ...["chassis_vendor", "chassis_version", "chassis_asset_tag"],
]);

/** Private, as the kernel shows them to root alone. */
export const serials = {
  ...firmwareTopic(["product_serial", "product_uuid", "board_serial", "chassis_serial"]),
  isPrivate: true,
};

function firmwareTopic(names: string[]): QuickTopic {
  const read = (name: string): string => readFirmware(name.replace("system_", "sys_")) || "NA";
  return quickTopic(names, () => Object.fromEntries(names.map((name) => [name, read(name)])));
}
