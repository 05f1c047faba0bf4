import { spawnSync } from "node:child_process";
import { mkdir, mkdtemp, realpath, rename, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { messageOf, Problem } from "../../../apis/problem.ts";
import { type EtcdSource, findOnPath, standardSources } from "./binary-sources.ts";

const REMEDY = "Install etcd 3.4 or later on PATH, or set TEND_ETCD to its path.";

/**
 * The etcd named by `TEND_ETCD`, else a usable one on PATH, else one fetched earlier.
 * `TEND_ETCD=none` forbids them all. Throws if `TEND_ETCD` names something unusable.
 */
export function findEtcd(cacheFolder: string): string | undefined {
  const chosen = process.env.TEND_ETCD;
  if (chosen === "none") return undefined;
  if (!chosen) {
    return [findOnPath("etcd"), resolve(cacheFolder, "etcd")].find(
      (path) => path !== undefined && isUsable(path),
    );
  }

  const path = chosen.includes("/") ? resolve(chosen) : findOnPath(chosen);
  if (path !== undefined && isUsable(path)) return path;
  throw new Problem({
    code: "Environment",
    message: `TEND_ETCD is "${chosen}", which does not run as etcd 3.4 or later`,
    remedy: "Correct TEND_ETCD, or unset it.",
  });
}

/** Finds etcd, or else fetches it into the folder. Needs no root, and installs nothing. */
export async function obtainEtcd(
  cacheFolder: string,
  say: (line: string) => void,
  sources: EtcdSource[] = standardSources(),
): Promise<string> {
  const found = findEtcd(cacheFolder);
  if (found !== undefined) return found;
  if (process.env.TEND_ETCD === "none") {
    throw new Problem({
      code: "Environment",
      message: "TEND_ETCD=none forbids etcd",
      remedy: REMEDY,
    });
  }

  const failures: string[] = [];
  for (const source of sources.filter((candidate) => candidate.isAvailable())) {
    say(`Fetching etcd from ${source.name}`);
    try {
      return await fetchFrom(source, resolve(cacheFolder));
    } catch (error) {
      failures.push(`${source.name}: ${messageOf(error).replaceAll(/\s+/g, " ")}`);
    }
  }
  const reasons = failures.join("; ") || "no source suits this machine";
  throw new Problem({
    code: "Environment",
    message: `etcd is not installed and could not be fetched (${reasons})`,
    remedy: REMEDY,
  });
}

/** Each fetch has its own folder and ends in one rename, so several may run at once. */
async function fetchFrom(source: EtcdSource, cacheFolder: string): Promise<string> {
  await mkdir(cacheFolder, { recursive: true });
  const scratch = await mkdtemp(join(cacheFolder, "fetching-"));
  try {
    // Checked away from where it was unpacked, as the files around it are not kept.
    const candidate = join(scratch, "candidate");
    await rename(await realpath(await source.fetchInto(scratch)), candidate);
    if (!isUsable(candidate)) throw new Error("it does not run as etcd 3.4 or later");

    const path = join(cacheFolder, "etcd");
    await rename(candidate, path);
    return path;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** What etcd runs with. The caller's `ETCD_*` and proxy settings must not reconfigure it. */
export function etcdEnvironment(): Record<string, string> {
  // 3.4 runs on arm64 only when told to.
  return process.arch === "arm64" ? { ETCD_UNSUPPORTED_ARCH: "arm64" } : {};
}

function isUsable(path: string): boolean {
  const { status, stdout } = spawnSync(path, ["--version"], {
    encoding: "utf8",
    env: etcdEnvironment(),
    timeout: 10_000,
    killSignal: "SIGKILL",
  });
  if (status !== 0) return false;
  const [, major, minor] = /^etcd Version: (\d+)\.(\d+)/m.exec(stdout) ?? [];
  return Number(major) > 3 || (Number(major) === 3 && Number(minor) >= 4);
}
