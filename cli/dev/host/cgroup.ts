import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmdirSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { Problem, systemCodeOf } from "../../../apis/problem.ts";
import { holdsWithin, readOrEmpty, send, statOf } from "../processes.ts";
import { isWithin, readMounts, type Mount } from "./mounts.ts";
import { quote } from "../../shell-words.ts";

export const CGROUP_ROOT = "/sys/fs/cgroup";
const KILL_TIMEOUT_MS = 30_000;

/** A cgroup's folder in one hierarchy. */
export interface Branch {
  hierarchy: string;
  folder: string;
}

/**
 * A cgroup in each of the machine's hierarchies. It is how processes are found and ended: it is
 * named before any of them starts, and none can slip out of it, so no interruption loses one.
 */
export class Cgroup {
  readonly name: string;
  private readonly record: string;

  /** The record is a file in which the cgroup notes its folders. Its path gives the name. */
  constructor(record: string) {
    this.record = record;
    const digest = createHash("sha256").update(record).digest("hex").slice(0, 12);
    this.name = `tend-${basename(record, ".cgroup")}-${digest}`;
  }

  get exists(): boolean {
    return hierarchies().some(({ point }) => existsSync(join(point, this.name)));
  }

  /** The processes in it, or in a cgroup below it. */
  pids(below = ""): number[] {
    const folders = descendants(join(this.tracker, below));
    const lists = folders.map((path) => readOrEmpty(join(path, "cgroup.procs")));
    // A process of another pid namespace is listed as 0, which to kill(2) means our own group.
    return lists.flatMap((list) => list.split("\n").map(Number)).filter((pid) => pid > 0);
  }

  get folders(): string[] {
    const guessed = (): string[] => this.branches().map(({ folder }) => folder);
    const recorded = existsSync(this.record) ? readOrEmpty(this.record).split("\n") : guessed();
    const isOurs = (path: string): boolean =>
      isWithin(CGROUP_ROOT, path) && basename(path) === this.name;
    return [...new Set([this.tracker, ...recorded.filter(isOurs)])];
  }

  /** Lines of a script, by which it moves itself here. */
  get joining(): string {
    return this.folders.map((path) => `echo 0 > ${quote(join(path, "cgroup.procs"))}`).join("\n");
  }

  has(pid: number): boolean {
    // One that has ended keeps its cgroup until its parent collects it.
    const isAlive = statOf(pid).state !== "Z";
    return isAlive && readOrEmpty(`/proc/${pid}/cgroup`).includes(`/${this.name}`);
  }

  create(): Branch[] {
    const branches = this.branches();
    writeFileSync(this.record, branches.map(({ folder }) => `${folder}\n`).join(""));
    for (const { folder } of branches) {
      mkdirSync(folder, { recursive: true });
      // In version 1 a cpuset takes no process until it has been given processors and memory.
      for (const file of ["cpuset.cpus", "cpuset.mems"]) {
        const inherited = readOrEmpty(join(dirname(folder), file)).trim();
        if (inherited && existsSync(join(folder, file)))
          writeFileSync(join(folder, file), inherited);
      }
    }
    return branches;
  }

  /** Kills all that is in it, and removes it. */
  async destroy(): Promise<void> {
    const isGone = (): boolean => {
      for (const pid of this.pids()) send(pid, "SIGKILL");
      return this.folders.flatMap(descendants).reverse().every(removeIfEmpty);
    };
    if (await holdsWithin(KILL_TIMEOUT_MS, isGone)) return;
    const message = `processes in ${this.tracker} are still running after SIGKILL`;
    throw new Problem({ code: "Timeout", message, remedy: "Look for a hung disk or mount." });
  }

  private branches(): Branch[] {
    return hierarchies().map((mount) => ({
      hierarchy: mount.point,
      folder: join(parentIn(mount), this.name),
    }));
  }

  /** Its folder in the hierarchy that systemd tracks processes by. It needs no record. */
  private get tracker(): string {
    return join(trackingHierarchy().point, this.name);
  }
}

let known: Mount[] | undefined;

function hierarchies(): Mount[] {
  return (known ??= readMounts().filter(
    ({ point, type }) => isWithin(CGROUP_ROOT, point) && ["cgroup", "cgroup2"].includes(type),
  ));
}

export function trackingHierarchy(): Mount {
  const found =
    hierarchies().find(({ type }) => type === "cgroup2") ??
    hierarchies().find(({ options }) => options.includes("name=systemd"));
  if (found) return found;
  throw new Problem({
    code: "Environment",
    message: `throwaway hosts need cgroups, and ${CGROUP_ROOT} has none that systemd can use`,
    remedy: `Mount them: mount -t cgroup2 cgroup2 ${CGROUP_ROOT}`,
  });
}

/**
 * Under the caller's own cgroup, so that its limits hold. But in version 2 a cgroup that has
 * processes can hand no controllers down, so there it is the top.
 */
function parentIn(mount: Mount): string {
  if (mount === trackingHierarchy()) return mount.point;
  const own = readOrEmpty("/proc/self/cgroup")
    .split("\n")
    .map((line) => /^\d+:([^:]+):(.*)$/.exec(line))
    .find((match) => match?.[1]?.split(",").every((name) => mount.options.includes(name)))?.[2];
  return own && isWithin(mount.root, own)
    ? join(mount.point, relative(mount.root, own))
    : mount.point;
}

/** A folder and all below it, parents first. */
function descendants(folder: string): string[] {
  try {
    const children = readdirSync(folder, { withFileTypes: true }).filter((e) => e.isDirectory());
    return [folder, ...children.flatMap(({ name }) => descendants(join(folder, name)))];
  } catch (error) {
    if (["ENOENT", "ENODEV"].includes(systemCodeOf(error) ?? "")) return [];
    throw error;
  }
}

function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch (error) {
    if (!["EBUSY", "ENOENT"].includes(systemCodeOf(error) ?? "")) throw error;
    return !existsSync(folder);
  }
}
