import { existsSync, mkdirSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";
import { findOnPath } from "../../daemon/store/etcd/binary-sources.ts";
import { launch, ok, ROOT } from "./cli.ts";
import { removeFolder } from "./temporary.ts";

const CACHE_FOLDER = join(ROOT, ".cache", "conda-forge");
export const FETCH_TIMEOUT_MS = 300_000;

/** The path of a program that needs no library, fetched into the checkout's cache if the machine has none. */
export async function fromCondaForge(program: string, packageName = program) {
  const cached = join(CACHE_FOLDER, program);
  const found = findOnPath(program) ?? (existsSync(cached) ? cached : undefined);
  if (found) return found;
  const installer = ["micromamba", "mamba", "conda"].find((name) => findOnPath(name));
  if (!installer)
    throw new Error(`These tests need ${program}. Put it on PATH, or else micromamba.`);

  mkdirSync(CACHE_FOLDER, { recursive: true });
  const folder = mkdtempSync(join(CACHE_FOLDER, "fetching-"));
  const prefix = join(folder, "environment");
  const channel = ["--override-channels", "--channel", "conda-forge"];
  const words = ["create", "--yes", "--no-deps", "--prefix", prefix, ...channel, packageName];
  const env = {
    HOME: folder,
    MAMBA_ROOT_PREFIX: join(folder, "root"),
    CONDA_PKGS_DIRS: join(CACHE_FOLDER, "packages"),
  };
  try {
    await ok(launch(installer, words, { env, timeoutMs: FETCH_TIMEOUT_MS }).ended);
    renameSync(join(prefix, "bin", program), cached);
  } finally {
    removeFolder(folder);
  }
  return cached;
}
