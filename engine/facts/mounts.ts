import { realpathSync } from "node:fs";
import type { Probe } from "./probe.ts";
import { MARK } from "./stuck.ts";
import { listIfThere, readIfThere, rowsOf } from "./reading.ts";
import { slowTopic, type Facts } from "./topic.ts";

const PATIENCE_MS = 5000;
const BY_UUID = "/dev/disk/by-uuid";

/** Takes pairs of a mark and a path. Each mount gets a process, so none waits for another. */
const MEASURE_EACH = `
while [ $# -gt 0 ]; do
  ${MARK}=$1 stat -f -c "$1 %S %s %b %a %c %d" -- "$2" 2>/dev/null || echo "$1" &
  shift 2
done
wait`;

interface Mount {
  /** Holds the kernel's id, so that a new mount in the same place is asked afresh. */
  mark: string;
  mount: string;
  device: string;
  fstype: string;
  options: string;
}

export const mounts = slowTopic(["mounts"], async (probe) => {
  const all = listMounts();
  const answers = await measure(all, probe);
  const uuids = new Map(listIfThere(BY_UUID).map((id) => [realDevice(`${BY_UUID}/${id}`), id]));
  return {
    mounts: all.map(({ mark, ...mount }) => ({
      ...mount,
      ...describeSize(answers.get(mark)),
      uuid: uuids.get(realDevice(mount.device)) ?? "N/A",
    })),
  };
});

/** Disks and network shares. Of several in one place, the last hides the others. */
function listMounts(): Mount[] {
  const details = new Map(tableOf("/proc/self/mountinfo").map((row) => [row[4], row]));
  const byPlace = new Map<string, Mount>();
  for (const [device = "", mount = "", fstype = "", options = ""] of tableOf("/proc/self/mounts")) {
    if (!/^[/\\]|:\//.test(device) || fstype === "none") continue;
    const [id = "", , , root = "/"] = details.get(mount) ?? [];
    const bind = root === "/" ? "" : ",bind";
    byPlace.set(mount, { mark: `mount-${id}`, mount, device, fstype, options: options + bind });
  }
  return [...byPlace.values()];
}

/** The kernel writes a space in a field as `\040`. */
function tableOf(path: string): string[][] {
  const unescape = (field: string): string =>
    field.replace(/\\([0-7]{3})/g, (_, octal: string) => String.fromCharCode(parseInt(octal, 8)));
  return readIfThere(path)
    .split("\n")
    .map((line) => line.split(" ").map(unescape));
}

/** By mark. A mount that refused has no numbers, and one that is hung has no entry. */
async function measure(all: Mount[], probe: Probe): Promise<Map<string, string[]>> {
  const pairs = all.flatMap(({ mark, mount }) => (probe.isStuck(mark) ? [] : [mark, mount]));
  const argv = ["sh", "-c", MEASURE_EACH, "sh", ...pairs];
  const { stdout } = await probe.run(argv, { patienceMs: PATIENCE_MS });
  return new Map(rowsOf(stdout).map(([mark, ...numbers]) => [mark, numbers]));
}

function describeSize(answer: string[] | undefined): Facts {
  if (!answer) return { unavailable: true, note: "it does not answer" };
  if (answer.length === 0) return { unavailable: true, note: "it refuses to give its size" };
  const [unit = 0n, blockSize, blocks = 0n, blocksLeft = 0n, inodes = 0n, inodesLeft = 0n] =
    answer.map(BigInt);
  return {
    size_total: unit * blocks,
    size_available: unit * blocksLeft,
    block_size: blockSize,
    block_total: blocks,
    block_available: blocksLeft,
    block_used: blocks - blocksLeft,
    inode_total: inodes,
    inode_available: inodesLeft,
    inode_used: inodes - inodesLeft,
  };
}

/** Only /dev is looked at, as any other path may lead into a hung mount. */
function realDevice(path: string): string {
  try {
    return path.startsWith("/dev/") ? realpathSync(path) : path;
  } catch {
    return path;
  }
}
